"""Shifts: an unattended run stays for the work that follows, since a new run would spend seconds starting up."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from baremo.project_folder import read_project
from resources import dbt
from services import triggers
from services.engine import grade_due
from services.engine.jobs import Tally
from services.marts import Refresh, refresh_marts
from services.notifying import Delivery, deliver_due
from services.session import Session, apply_operating_settings
from warehouse import changes, queue

# A shift ends once nothing has come for this long.
PATIENCE_SECONDS = 20
# However long the backlog, the project file is read again this often, and a stopped lane is tried again.
_ROUND = timedelta(minutes=2)
# Between builds, so that dbt leaves the database to others.
_MARTS_REST_SECONDS = 3
# After sending a batch, so that a trickle does not make one for each conversation.
_BATCH_REST_SECONDS = 15


def grade_round(
    session: Session,
    graders: list[str],
    tally: Tally,
    on_progress: Callable[[Tally], None] = lambda tally: None,
    on_delivery: Callable[[Delivery], None] = lambda delivery: None,
    until: datetime | None = None,
) -> None:
    """Grade all that is due. An alert of frustration does not wait for the rest."""
    if "frustration" in graders and queue.due_lanes(session.connection, session.clock.now(), ["frustration"]):
        grade_due(session, ["frustration"], until, tally=tally)
        on_delivery(deliver_due(session))
    grade_due(session, graders, until, on_progress, tally=tally)


def grade_shift(
    session: Session, graders: list[str], tally: Tally, length: timedelta, patience: int = PATIENCE_SECONDS
) -> None:
    ends_at = session.clock.now() + length
    for _ in _turns(session, ends_at, patience, lambda: triggers.grading_cause(session, graders)):
        current = replace(session, project=read_project(session.project.folder))
        apply_operating_settings(current)
        tally.stops.clear()
        batched, until = tally.batched, min(ends_at, session.clock.now() + _ROUND)
        grade_round(current, graders, tally, until=until)
        deliver_due(current)
        if tally.batched > batched:
            _rest(session, _BATCH_REST_SECONDS)


def marts_shift(session: Session, length: timedelta) -> Iterator[Refresh]:
    """Refresh the marts whenever anything changes, and stop at a build that fails."""
    connection = session.connection
    dbt.warm_up()
    for _ in _turns(session, session.clock.now() + length, PATIENCE_SECONDS, lambda: changes.any_pending(connection)):
        yield (refresh := refresh_marts(connection))
        if refresh.failures:
            return
        _rest(session, _MARTS_REST_SECONDS)


def _turns(session: Session, ends_at: datetime, patience: int, has_work: Callable[[], object]) -> Iterator[None]:
    """One turn at once, and another whenever there is work."""
    yield
    idle = 0
    while idle < patience and session.clock.now() < ends_at:
        _rest(session, 1)
        idle += 1
        if has_work():
            yield
            idle = 0


def _rest(session: Session, seconds: float) -> None:
    asyncio.run(session.clock.sleep(seconds))
