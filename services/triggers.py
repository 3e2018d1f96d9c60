"""Whether a run is needed. Each answer takes a few index probes, however much is stored."""

from baremo.graders import GRADERS
from baremo.text import counted
from services.batches.collecting import any_to_collect
from services.inbox import new_files
from services.session import Session
from services.suggestions import lanes_due
from warehouse import changes, outbox, queue
from warehouse.connection import Lock, column, holders, is_held


def inbox_needs_run(session: Session) -> str | None:
    files = [] if is_held(session.connection, Lock.INBOX) else new_files(session)
    return f"{counted(len(files), 'new file')} in the inbox" if files else None


def work_needs_run(session: Session) -> str | None:
    connection = session.connection
    if queue.any_dead_worker(connection):
        return "a worker died"
    if outbox.any_due(connection, session.clock.now()):
        return "a notification is due"
    # Each running trial is a worker too, but grades nothing. A second run that waits for its lock is none yet.
    if len(column(connection, holders(Lock.WORKER))) > len(set(column(connection, holders(Lock.TRIAL)))):
        return None  # It claims whatever falls due, and its run then refreshes the marts.
    if queue.due_lanes(connection, session.clock.now(), list(GRADERS), heed_holds=True):
        return "work is due"
    if any_to_collect(session):
        return "a batch is back"
    if lanes_due(session) and not is_held(connection, Lock.LEARNINGS):
        return "there are learnings to merge"
    if changes.any_pending(connection) and not is_held(connection, Lock.MARTS):
        return "the marts are behind"
    return None
