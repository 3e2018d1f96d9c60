"""Decides each grader's status for a conversation. Runs when it is loaded, claimed and graded."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from baremo.graders import GRADERS, frustration
from baremo.graders.base import Case, Skip
from baremo.transcript import Conversation, Turn
from baremo.versions import Catalog
from baremo.work import Priority, Status, Work


def plan_conversation(conversation: Conversation, stored: list[Work], catalog: Catalog, now: datetime) -> list[Work]:
    """All the work that a new or changed conversation calls for."""
    known = {(work.grader, work.agent) for work in stored}
    others = {turn.message.author_agent for turn in conversation.turns if turn.message.role == "agent"}
    agents = {
        "conversation": [conversation.agent],
        "agent": [conversation.agent, *sorted(filter(None, others - {conversation.agent}))],
        "request": [],
    }
    new = [
        new_work(conversation, name, agent)
        for name, grader in GRADERS.items()
        for agent in agents[grader.SCOPE]
        if (name, agent) not in known
    ]
    return [plan_work(work, conversation, catalog, now) for work in stored + new]


def checks_on_arrival(
    conversation: Conversation, before: Conversation | None, catalog: Catalog, now: datetime
) -> list[Work]:
    if not catalog.settings.destinations_for(conversation.workspace, conversation.agent):
        return []
    known = {turn.message.id for turn in before.turns} if before else set()
    # A message with no time of its own may be years old.
    arrived = [turn for turn in conversation.turns if turn.message.id not in known and turn.message.stated_at]
    return plan_live_checks(conversation, arrived, catalog, now)


def plan_live_checks(
    conversation: Conversation, arrived: Iterable[Turn], catalog: Catalog, now: datetime
) -> list[Work]:
    """A check for each of these messages that is live. The caller knows that someone is listening."""
    # Before its first run an agent has no version, and a message that arrives then still deserves its check.
    current = catalog.current(conversation.workspace, conversation.agent)
    agent = current.settings if current else catalog.settings.agent(conversation.workspace, conversation.agent)
    checks = [
        plan_work(
            new_work(conversation, "frustration", conversation.agent, turn.message.id), conversation, catalog, now
        )
        for turn in arrived
        if frustration.is_live(turn, conversation.details.channel, agent.sentiment, catalog.waits, now)
    ]
    return [work for work in checks if work.status == "waiting"]


def new_work(conversation: Conversation, grader: str, agent: str, part: str = "") -> Work:
    return Work(conversation.key, conversation.workspace, agent, grader, conversation.last_message_at, part)


def case_for(work: Work, conversation: Conversation, catalog: Catalog) -> Case:
    versions = catalog.versions[work.workspace, work.agent]
    version = GRADERS[work.grader].version_for(versions, conversation)
    if work.backfill_version and work.backfill_version > version.number:
        version = versions[work.backfill_version - 1]
    zone = catalog.zones[work.workspace]
    return Case(conversation, work, versions, version, catalog.waits, zone, masking=catalog.settings.mask)


def plan_work(work: Work, conversation: Conversation, catalog: Catalog, now: datetime) -> Work:
    grader, is_stale = GRADERS[work.grader], work.is_stale
    is_history = conversation.is_history and grader.SCOPE != "request"

    def becomes(status: Status, reason: str | None = None, due_at: datetime | None = None) -> Work:
        is_backfill = work.is_backfill and status == "waiting"
        backlog = Priority.BACKFILL if is_backfill else Priority.HISTORY
        if work.in_batch and status == "waiting":
            reason, due_at = "in_batch", None
        return replace(
            work,
            use_batch=work.use_batch if status == "waiting" else None,
            status=status,
            reason=reason,
            detail=None,
            due_at=due_at,
            is_stale=is_stale,
            is_backfill=is_backfill,
            priority=backlog if is_history or (is_backfill and work.priority) else Priority.LIVE,
            last_message_at=conversation.last_message_at,
        )

    if conversation.is_expired and not conversation.details.is_test:
        settled = becomes("skipped", "transcript_deleted") if work.grade_id is None else becomes("graded")
        return replace(settled, last_message_at=work.last_message_at)
    if conversation.details.is_test:
        return becomes("skipped", "test_conversation")
    current = catalog.current(work.workspace, work.agent)
    if current is None:
        is_own = work.agent == conversation.agent
        return becomes("waiting", "not_published") if is_own else becomes("skipped", "agent_not_configured")
    case = case_for(work, conversation, catalog)
    has_grade = work.grade_id is not None
    is_stale = has_grade and grader.content(case) != work.graded_content
    if grader.SCOPE == "request" and work.status != "waiting":
        return replace(work, is_stale=is_stale)
    if has_grade and not is_stale and not work.is_backfill:
        return becomes("graded")
    plan = grader.plan(case) if grader.is_on(current) and grader.is_on(case.version) else Skip("disabled")
    # A live check is about one message, and is of no use later.
    if conversation.has_lost_rows and plan != Skip("disabled") and grader is not frustration:
        return becomes("waiting", "lost_rows")
    if isinstance(plan, Skip):
        return becomes("graded") if has_grade and not is_stale else becomes("skipped", plan.reason)
    if plan.at is None or (has_grade and plan.trigger() == work.graded_trigger and not work.is_backfill):
        return becomes("graded")
    return becomes("waiting", "still_active", plan.at) if plan.at > now else becomes("waiting", "queued", now)


def with_grade(work: Work, grade_id: int, last_read_at: datetime, case: Case) -> Work:
    """The work once the case has a grade. It needs planning again, since it may have moved on since."""
    grader = GRADERS[work.grader]
    plan = grader.plan(case)
    # A backfill that was asked for during the call is still owed.
    is_newer = (work.backfill_version or 0) > case.version.number
    is_backfill = work.is_backfill and (is_newer or not case.work.is_backfill)
    return replace(
        work if is_backfill else replace(work, status="graded", reason=None, detail=None, due_at=None),
        grade_id=grade_id,
        graded_up_to=last_read_at,
        graded_content=grader.content(case),
        graded_trigger=None if isinstance(plan, Skip) else plan.trigger(),
        automatic_grades=work.automatic_grades + (not case.work.is_backfill),
        is_backfill=is_backfill,
        use_batch=work.use_batch if is_backfill else None,
        setbacks=0,
        progress=None,
    )
