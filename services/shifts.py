"""Shifts: an unattended run stays for the work that follows, since a new run would spend seconds starting up."""

import asyncio
from collections.abc import Callable, Iterator
from datetime import timedelta

from baremo.project_folder import PROJECT_FILE
from resources import dbt
from services import triggers
from services.engine import grade_due
from services.engine.jobs import Tally
from services.loading import file_stamp
from services.marts import Refresh, refresh_marts
from services.notifying import Delivery, deliver_due
from services.session import Session
from warehouse import changes, queue

# A shift ends once nothing has come for this long.
PATIENCE_SECONDS = 20
# Between builds, so that dbt leaves the database to others.
_MARTS_REST_SECONDS = 3
# After sending a batch, so that a trickle does not make one for each conversation.
_BATCH_REST_SECONDS = 15


class Shift:
    """It is over when its time is up or the project file changes. Calls that are in flight may outlast it."""

    def __init__(self, session: Session, length: timedelta, on_end: Callable[[], None] = lambda: None) -> None:
        self.session, self._on_end = session, on_end
        self._ends_at, self._file = session.clock.now() + length, session.project.folder / PROJECT_FILE
        self._stamp, self._is_over = file_stamp(self._file), False

    def is_on(self) -> bool:
        if not self._is_over and (self.session.clock.now() >= self._ends_at or file_stamp(self._file) != self._stamp):
            self._is_over = True
            self._on_end()
        return not self._is_over

    def turns(self, has_work: Callable[[], object], patience: int = PATIENCE_SECONDS) -> Iterator[None]:
        """One turn at once, and another whenever there is work."""
        yield
        idle = 0
        while idle < patience and self.is_on():
            self.rest(1)
            idle += 1
            if self.is_on() and has_work():
                yield
                idle = 0

    def rest(self, seconds: float) -> None:
        asyncio.run(self.session.clock.sleep(seconds))


def grade_round(
    session: Session,
    graders: list[str],
    tally: Tally,
    on_progress: Callable[[Tally], None] = lambda tally: None,
    on_delivery: Callable[[Delivery], None] = lambda delivery: None,
    is_on_shift: Callable[[], bool] | None = None,
) -> None:
    """Grade all that is due. An alert of frustration does not wait for the rest."""
    if "frustration" in graders and queue.due_lanes(session.connection, session.clock.now(), ["frustration"]):
        grade_due(session, ["frustration"], is_on_shift, tally=tally)
        on_delivery(deliver_due(session))
    grade_due(session, graders, is_on_shift, on_progress, tally=tally)


def grade_shift(shift: Shift, graders: list[str], tally: Tally, patience: int = PATIENCE_SECONDS) -> None:
    session = shift.session
    for _ in shift.turns(lambda: triggers.grading_cause(session, graders), patience):
        batched = tally.batched
        grade_round(session, graders, tally, is_on_shift=shift.is_on)
        deliver_due(session)
        if tally.batched > batched:
            shift.rest(_BATCH_REST_SECONDS)


def marts_shift(shift: Shift) -> Iterator[Refresh]:
    """Refresh the marts whenever anything changes, and stop at a build that fails."""
    connection = shift.session.connection
    dbt.warm_up()
    for _ in shift.turns(lambda: changes.any_pending(connection)):
        yield (refresh := refresh_marts(connection))
        if refresh.failures:
            return
        shift.rest(_MARTS_REST_SECONDS)
