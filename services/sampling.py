"""Chooses the conversations that quality grades: each night's sample, and today's on request."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from baremo.clock import day_end
from baremo.errors import UserError
from baremo.graders import quality as grader
from baremo.versions import QUALITY_NEEDS_TOOLS, Catalog
from baremo.work import Priority
from services.session import Session
from warehouse import quality
from warehouse.connection import Lock, lock_until_commit
from warehouse.queue import Lane
from warehouse.work import Selection

CATCH_UP_DAYS = 7
TODAY_USES = 3


class Draw(NamedTuple):
    lane: Lane
    day: date
    sampled: int
    uses_left: int | None = None  # Of "grade today". None where there was none left to use.


def nights_due(session: Session) -> list[tuple[Lane, date]]:
    """A day with no candidate stays due, so that an export which arrives late is still sampled."""
    catalog = session.catalog()
    return [
        (lane, day)
        for lane in _lanes(catalog, daily_only=True)
        for day in _undrawn_days(session, catalog, lane, _today(session, catalog, lane) - timedelta(days=CATCH_UP_DAYS))
    ]


def draw_nights(session: Session) -> list[Draw]:
    if not nights_due(session):
        return []
    with session.connection.transaction():
        _lock(session)
        catalog = session.catalog()
        return [Draw(lane, day, _draw(session, catalog, lane, day, quality.NIGHT)) for lane, day in nights_due(session)]


def draw_past_days(session: Session, selection: Selection, even_if_not_daily: bool) -> None:
    """For a backfill: the nights that were never drawn. The caller holds the catalog's lock."""
    catalog = session.catalog()
    lane = Lane(str(selection.workspace), str(selection.agent))
    if lane not in _lanes(catalog, daily_only=not even_if_not_daily):
        return
    if first := quality.first_day(session.connection, lane.workspace, catalog.zones[lane.workspace]):
        for day in _undrawn_days(session, catalog, lane, max(first, selection.since or first)):
            _draw(session, catalog, lane, day, quality.NIGHT, Priority.BACKFILL)


def draw_today(session: Session, workspace: str | None = None, agent: str | None = None) -> list[Draw]:
    """For every matching agent that has quality on."""
    with session.connection.transaction():
        _lock(session)
        catalog, draws = session.catalog(), []
        for lane in _lanes(catalog, daily_only=False):
            if workspace in (None, lane.workspace) and agent in (None, lane.agent):
                day, left = _today(session, catalog, lane), uses_left(session, lane)
                sampled = _draw(session, catalog, lane, day, TODAY_USES - left + 1) if left else 0
                draws.append(Draw(lane, day, sampled, left - bool(sampled) if left else None))
    if not draws:
        raise UserError(f"No published agent that matches has quality on: {QUALITY_NEEDS_TOOLS}, and publish.")
    if all(draw.uses_left is None for draw in draws):
        raise UserError(f"Today has already been graded {TODAY_USES} times, which is the limit. Try again tomorrow.")
    return draws


def uses_left(session: Session, lane: Lane) -> int:
    today = _today(session, session.catalog(), lane)
    return TODAY_USES - sum(
        day == today and n != quality.NIGHT for day, n in quality.draws(session.connection, lane, today)
    )


def _lock(session: Session) -> None:
    lock_until_commit(session.connection, Lock.CATALOG, shared=True)
    lock_until_commit(session.connection, Lock.SAMPLING)


def _lanes(catalog: Catalog, daily_only: bool) -> list[Lane]:
    return [
        Lane(*key)
        for key, versions in catalog.versions.items()
        if grader.is_on(versions[-1]) and (versions[-1].settings.quality.daily or not daily_only)
    ]


def _today(session: Session, catalog: Catalog, lane: Lane) -> date:
    return session.clock.now().astimezone(catalog.zones[lane.workspace]).date()


def _undrawn_days(session: Session, catalog: Catalog, lane: Lane, first: date) -> Iterator[date]:
    zone, drawn = catalog.zones[lane.workspace], quality.draws(session.connection, lane, first)
    # Hours from the day's end rather than a time on the clock, which a clock change could skip or repeat.
    last_end = session.clock.now() - timedelta(hours=catalog.waits.quality_night_hours)
    day = first
    while day_end(day, zone) <= last_end:
        if (day, quality.NIGHT) not in drawn and quality.has_candidates(session.connection, lane, day, zone):
            yield day
        day += timedelta(days=1)


def _draw(
    session: Session, catalog: Catalog, lane: Lane, day: date, number: int, priority: Priority = Priority.LIVE
) -> int:
    size = catalog.versions[lane][-1].settings.quality.sample_size
    return quality.draw(
        session.connection, lane, day, catalog.zones[lane.workspace], size, number, priority, session.clock.now()
    )
