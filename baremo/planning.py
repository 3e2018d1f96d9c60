"""Decides each grader's status for a conversation. Runs when it is loaded, claimed and graded."""

from datetime import datetime

from msgspec.structs import replace

from baremo.graders import GRADERS
from baremo.graders.base import Case, Skip
from baremo.transcript import Conversation
from baremo.versions import Catalog
from baremo.work import Priority, Status, Work


def plan_conversation(conversation: Conversation, stored: list[Work], catalog: Catalog, now: datetime) -> list[Work]:
    """All the work that a new or changed conversation calls for."""
    known = {(work.grader, work.agent) for work in stored}
    new = [
        Work(conversation.key, conversation.workspace, conversation.agent, grader, conversation.last_message_at)
        for grader in GRADERS
        if (grader, conversation.agent) not in known
    ]
    return [plan_work(work, conversation, catalog, now) for work in stored + new]


def case_for(work: Work, conversation: Conversation, catalog: Catalog) -> Case:
    versions = catalog.versions[work.workspace, work.agent]
    version = GRADERS[work.grader].version_for(versions, conversation)
    if work.backfill_version and work.backfill_version > version.number:
        version = versions[work.backfill_version - 1]
    return Case(conversation, work, versions, version, catalog.waits, catalog.zones[work.workspace])


def plan_work(work: Work, conversation: Conversation, catalog: Catalog, now: datetime) -> Work:
    is_stale = work.is_stale

    def becomes(status: Status, reason: str | None = None, due_at: datetime | None = None) -> Work:
        is_backfill = work.is_backfill and status == "waiting"
        backlog = Priority.BACKFILL if is_backfill else Priority.HISTORY
        return replace(
            work,
            status=status,
            reason=reason,
            detail=None,
            due_at=due_at,
            is_stale=is_stale,
            is_backfill=is_backfill,
            priority=backlog if conversation.is_history or (is_backfill and work.priority) else Priority.LIVE,
            last_message_at=conversation.last_message_at,
        )

    if conversation.details.is_test:
        return becomes("skipped", "test_conversation")
    current = catalog.current(work.workspace, work.agent)
    if current is None:
        return becomes("waiting", "not_published")
    grader, case = GRADERS[work.grader], case_for(work, conversation, catalog)
    has_grade = work.grade_id is not None
    is_stale = has_grade and grader.content(case) != work.graded_content
    if has_grade and not is_stale and not work.is_backfill:
        return becomes("graded")
    plan = grader.plan(case) if grader.is_on(current) and grader.is_on(case.version) else Skip("disabled")
    if isinstance(plan, Skip):
        return becomes("graded") if has_grade and not is_stale else becomes("skipped", plan.reason)
    if plan.at is None or (has_grade and plan.trigger == work.graded_trigger and not work.is_backfill):
        return becomes("graded")
    return becomes("waiting", "still_active", plan.at) if plan.at > now else becomes("waiting", "queued", now)


def with_grade(work: Work, grade_id: int, last_read_at: datetime, case: Case) -> Work:
    """The work once the case has a grade. It needs planning again, since it may have moved on since."""
    grader = GRADERS[work.grader]
    plan = grader.plan(case)
    return replace(
        work,
        grade_id=grade_id,
        graded_up_to=last_read_at,
        graded_content=grader.content(case),
        graded_trigger=None if isinstance(plan, Skip) else plan.trigger,
        automatic_grades=work.automatic_grades + (not case.work.is_backfill),
        # A backfill that was asked for during the call is still owed.
        is_backfill=work.is_backfill and work.backfill_version != case.version.number,
        progress=None,
    )
