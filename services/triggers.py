"""Whether a run is needed, and why. Each answer takes a few index probes, however much is stored."""

from baremo.graders import GRADERS
from baremo.text import counted
from services.batches.collecting import any_to_collect
from services.inbox import new_files
from services.session import Session
from services.suggestions import lanes_due
from warehouse import changes, duty, outbox, queue
from warehouse.connection import Lock, is_held
from warehouse.duty import Duty

# Less than this is graded before more workers could start.
BACKLOG_FOR_WORKERS = 200


def inbox_needs_run(session: Session) -> str | None:
    files = [] if is_held(session.connection, Lock.INBOX) else new_files(session)
    return f"{counted(len(files), 'new file')} in the inbox" if files else None


def work_needs_run(session: Session) -> str | None:
    connection = session.connection
    if outbox.any_due(connection, session.clock.now()):
        return "a notification is due"
    if duty.is_taken(connection, Duty.GRADING):
        return None  # It claims whatever falls due.
    if cause := grading_cause(session, list(GRADERS)):
        return cause
    if lanes_due(session) and not is_held(connection, Lock.LEARNINGS):
        return "there are learnings to merge"
    return None


def grading_cause(session: Session, graders: list[str]) -> str | None:
    if queue.any_dead_worker(session.connection):
        return "a worker died"
    if queue.due_lanes(session.connection, session.clock.now(), graders, heed_holds=True):
        return "work is due"
    return "a batch is back" if any_to_collect(session) else None


def marts_need_run(session: Session, is_grading_near: bool) -> str | None:
    connection = session.connection
    if duty.is_taken(connection, Duty.MARTS) or is_held(connection, Lock.MARTS):
        return None
    if changes.any_pending(connection):
        return "the marts are behind"
    return "grades are on their way" if is_grading_near else None  # So that the two runs start up side by side.


def backlog_needs_workers(session: Session) -> str | None:
    connection, now = session.connection, session.clock.now()
    for lane, is_live in queue.due_lanes(connection, now, list(GRADERS), heed_holds=True):
        if queue.more_due_than(connection, lane, is_live, now, BACKLOG_FOR_WORKERS):
            return f"{'/'.join(lane)} has a backlog"
    return None
