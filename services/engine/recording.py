"""Stores grades, and hands their work back to the queue."""

from datetime import datetime

from msgspec.structs import replace

from baremo.judging import Judging
from baremo.planning import plan_work, with_grade
from baremo.prompting import template_digest
from baremo.versions import Catalog
from resources.judges.profile import Profile
from services.engine.jobs import Ending
from warehouse import changes, grades, queue, transcripts, work
from warehouse.connection import Connection
from warehouse.grades import Grade


def grade_of(judging: Judging, profile: Profile, now: datetime) -> Grade:
    case, result = judging.case, judging.result()
    return Grade(
        conversation_key=case.conversation.key,
        agent=case.work.agent,
        grader=case.work.grader,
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
    grades.append(connection, [e.grade for e, _ in ready if e.grade and e.grade.grade_id is None])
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
