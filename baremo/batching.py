"""The rules of batch judging: what goes in a batch, and how its answer is read against what was sent."""

import dataclasses
from collections.abc import Mapping
from datetime import datetime, timedelta
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import msgspec

from baremo.calls import Json, Request
from baremo.judging import Judging, Limits
from baremo.planning import case_for
from baremo.project import JudgeSettings, Masking, Settings, Waits
from baremo.text import digest
from baremo.transcript import Conversation, Upload
from baremo.versions import Catalog
from baremo.work import Work

# Reservations are worst cases, and last for up to a day. Live work must not wait on them all that time.
BUDGET_SHARE = 0.8
_SOONEST_CHECK, _LATEST_CHECK = timedelta(minutes=1), timedelta(minutes=15)


class Terms(msgspec.Struct):
    """All that shaped a request, besides its conversation. Any of it may change while the batch is out."""

    work: Work
    versions: int  # How many had been published.
    limits: Limits
    waits: Json
    mask: Json
    zone: str
    has_previous: bool
    prompt_digest: str


def is_batched(work: Work, judge: JudgeSettings) -> bool:
    return work.grader in judge.batch if work.use_batch is None else work.use_batch


def stored_judge(judge: JudgeSettings) -> Json:
    """What a batch keeps of its judge. An address may hold a password, which must reach no table."""
    stored = judge.model_dump(mode="json", exclude_defaults=True)
    if judge.base_url:
        parts = urlsplit(judge.base_url)
        stored["base_url"] = parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
    return stored


def judge_of(stored: Json, settings: Settings) -> JudgeSettings:
    """The judge that a batch was made with, at its full address if the project still has that."""
    for judge in (settings.judge, *(agent.judge for _, _, agent in settings.agents())):
        if judge and stored_judge(judge).get("base_url") == stored.get("base_url"):
            return JudgeSettings.model_validate(stored | {"base_url": judge.base_url})
    return JudgeSettings.model_validate(stored)


def terms_of(judging: Judging, request: Request) -> Terms:
    case = judging.case
    return Terms(
        msgspec.structs.replace(case.work, progress=judging.progress),
        len(case.versions),
        judging.limits,
        case.waits.model_dump(mode="json", exclude_defaults=True),
        case.masking.model_dump(mode="json", exclude_defaults=True),
        case.zone.key,
        case.previous is not None,
        _prompt_digest(judging, request),
    )


def judging_as_sent(
    terms: Terms,
    conversation: Conversation,
    uploads: Mapping[str, Upload] | None,
    previous: Json | None,
    catalog: Catalog,
) -> Judging | None:
    """Ready to accept the reply. None if it would not ask the same again, so that the answer cannot be checked."""
    lane = terms.work.workspace, terms.work.agent
    then = dataclasses.replace(catalog, versions={lane: catalog.versions[lane][: terms.versions]})
    case = dataclasses.replace(
        case_for(terms.work, conversation, then),
        waits=Waits.model_validate(terms.waits),
        masking=Masking.model_validate(terms.mask),
        zone=ZoneInfo(terms.zone),
        previous=previous if terms.has_previous else None,
        uploads=uploads,
    )
    judging = Judging(case, terms.limits)
    request = None if judging.is_done else judging.request()
    return judging if request and _prompt_digest(judging, request) == terms.prompt_digest else None


def next_check(opened_at: datetime, now: datetime) -> datetime:
    """Often at first, since small batches tend to end soon, and then less often."""
    return now + min(max((now - opened_at) / 4, _SOONEST_CHECK), _LATEST_CHECK)


def _prompt_digest(judging: Judging, request: Request) -> str:
    # The fingerprint covers the rubric. The template's wording is left out, so that an upgrade wastes no answer.
    return digest(judging.fingerprint, request.user, request.schema)
