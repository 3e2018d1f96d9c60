"""Stores grades, and hands their work back to the queue."""

import dataclasses
from collections import defaultdict
from datetime import datetime

from msgspec.structs import replace

from baremo.judging import Judging, Limits
from baremo.planning import case_for, plan_work, with_grade
from baremo.prompting import template_digest
from baremo.transcript import Conversation
from baremo.versions import Catalog
from baremo.work import Work
from resources.judges.profile import Profile
from services import notifying, suggestions
from services.engine.jobs import Ending
from warehouse import changes, grades, queue, transcripts, work
from warehouse.connection import Connection
from warehouse.grades import Grade

# What a new grade sets off, in the same transaction.
_FOLLOW_UPS = {"frustration": notifying.queue_frustration_alerts, "objectives": suggestions.note_recommendations}


def grade_of(judging: Judging, profile: Profile, now: datetime) -> Grade:
    case, result = judging.case, judging.result()
    return Grade(
        conversation_key=case.conversation.key,
        agent=case.work.agent,
        grader=case.work.grader,
        part=case.work.part,
        agent_version=case.version.number,
        provider=profile.settings.provider,
        model=profile.settings.model,
        template_digest=template_digest(case.work.grader),
        fingerprint=judging.fingerprint,
        message_ids=judging.message_ids,
        last_read_at=judging.brief.turns[-1].sent_at,
        is_truncated=judging.truncated,
        graded_at=now,
        score=result.score,
        result=result.details,
    )


def earlier_grades(connection: Connection, claimed: list[Work]) -> dict[int | None, list[Grade]]:
    """Each piece of work's grades, oldest first, by the work's id."""
    found = defaultdict(list)
    for grade in grades.of_conversations(connection, {item.conversation_key for item in claimed if item.grade_id}):
        found[grade.conversation_key, grade.agent, grade.grader, grade.part].append(grade)
    return {item.id: found[item.conversation_key, item.agent, item.grader, item.part] for item in claimed}


def start_judging(
    item: Work, conversation: Conversation, catalog: Catalog, limits: Limits, earlier: list[Grade]
) -> Judging:
    case = case_for(item, conversation, catalog)
    # A backfill under another model is asked for in order to hear that model.
    if earlier and not (item.is_backfill and earlier[-1].model != limits.model):
        case = dataclasses.replace(case, previous=earlier[-1].result)
    return Judging(case, limits)


def reusable(earlier: list[Grade], judging: Judging, now: datetime) -> Grade | None:
    """A grade already paid for with the same content, rubric and model, ready to be the current one."""
    case = judging.case
    grade = next((grade for grade in reversed(earlier) if grade.fingerprint == judging.fingerprint), None)
    if grade is None or (grade.grade_id, grade.agent_version) == (case.work.grade_id, case.version.number):
        return grade
    return replace(grade, grade_id=None, agent_version=case.version.number, graded_at=now)


def record(connection: Connection, worker: int, endings: list[Ending], catalog: Catalog, now: datetime) -> list[Ending]:
    """Returns the endings that must wait, because a load has their work locked."""
    if not endings:
        return []
    current, busy = queue.lock_claimed(connection, worker, [ending.work.id for ending in endings if ending.work.id])
    ready = [(ending, current[ending.work.id]) for ending in endings if ending.work.id in current]
    new = [(e.conversation, e.grade) for e, _ in ready if e.grade and e.grade.grade_id is None]
    grades.append(connection, [grade for _, grade in new])
    for grader, follow_up in _FOLLOW_UPS.items():
        if own := [(conversation, grade) for conversation, grade in new if grade.grader == grader]:
            follow_up(connection, catalog, own, now)
    # Work moves on when, say, a message arrives during the call. That message has not been read.
    moved_on = {stored.conversation_key for ending, stored in ready if stored.revision != ending.work.revision}
    latest = transcripts.read_conversations(connection, moved_on)
    planned = []
    for ending, stored in ready:
        item = ending.work if stored.revision == ending.work.revision else stored
        if ending.judging and ending.grade and ending.grade.grade_id:
            item = with_grade(item, ending.grade.grade_id, ending.grade.last_read_at, ending.judging.case)
            item = plan_work(item, latest.get(item.conversation_key, ending.conversation), catalog, now)
        elif ending.judging:
            item = replace(item, progress=ending.judging.progress)
        planned.append(item)
    work.write_work(connection, planned, release=True)
    changes.note_conversations(connection, {item.conversation_key for item in planned})
    return [ending for ending in endings if ending.work.id in busy]
