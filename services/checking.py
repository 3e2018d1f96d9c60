"""Checks, before any conversation depends on it, that each judge is set up and answers."""

import asyncio
from collections.abc import Iterator

from baremo.answers import STRING, InvalidAnswer, object_schema, read_object
from baremo.calls import PASSING, Outcome, Request
from baremo.errors import UserError
from baremo.project import BATCH_PROVIDERS, Settings
from baremo.work import REASONS
from resources.judges.batch_api import NO_BATCH_API, BatchTrouble, batch_api, refusal_of
from resources.judges.judge import Judge, pause_after
from resources.judges.profile import Profile, profile_of
from services.metering import ask_within_budget
from services.session import Session
from warehouse.queue import Lane, enlisted


def judges_of(settings: Settings, need_key: bool = True) -> dict[Lane, Profile]:
    """Each distinct judge, with one agent that uses it. Raises UserError if one is not set up."""
    lanes = {settings.judge_for(w, agent): Lane(w, agent) for w, agent, _ in reversed(list(settings.agents()))}
    return {lane: profile_of(judge, need_key) for judge, lane in lanes.items()}


def try_judges(session: Session) -> Iterator[tuple[Profile, str | None]]:
    """Make one small call to each judge. Yields each with what is wrong, if anything."""
    with enlisted(session.connection) as worker:
        for lane, profile in judges_of(session.project.settings).items():
            is_live = profile.settings.provider != "recorded"
            fault = asyncio.run(_try(session, worker, lane, Judge(profile))) if is_live else None
            yield profile, fault or (batch_fault(profile) if profile.settings.batch else None)


def batch_fault(profile: Profile) -> str | None:
    """Why this judge cannot take batches. Only the server can say whether a `base_url` does."""
    try:
        with batch_api(profile) as api:
            api.probe()
    except BatchTrouble as trouble:
        return refusal_of(trouble).text
    return None


def require_batch_apis(settings: Settings, workspace: str | None, agent: str | None) -> None:
    """Before work is queued for batches that could never be sent. Passing trouble is left to the run."""
    chosen = {
        settings.judge_for(w, a) for w, a, _ in settings.agents() if workspace in (None, w) and agent in (None, a)
    }
    for judge in chosen:
        if judge and judge.provider in BATCH_PROVIDERS and batch_fault(profile_of(judge)) == NO_BATCH_API:
            raise UserError(f"The server at the `base_url` of {judge.model} has no batch API. Leave out --batch.")


async def _try(session: Session, worker: int, lane: Lane, judge: Judge) -> str | None:
    request = Request(
        'Reply with the JSON object {"status": "ok"}.',
        "Are you there?",
        object_schema({"status": STRING}),
        min(200 + judge.profile.limits.thinking_tokens, judge.profile.limits.context_tokens // 2),
    )
    try:
        for setbacks in (1, 2, 3):
            asked = await ask_within_budget(session, worker, lane, "check", judge, request)
            if asked is None:
                return f"It was not called. {REASONS['no_budget']}"
            reply = asked[0]
            if reply.outcome not in PASSING:
                break
            await session.clock.sleep(min(pause_after(setbacks, reply), 2))
        if reply.outcome is not Outcome.ANSWERED:
            return reply.text
        read_object(reply.text)
    except InvalidAnswer:
        return "It answers, but not in the JSON asked for. Use a server and model that support JSON schemas."
    finally:
        await judge.close()
    return None
