"""The random queue, which never shows a verdict, and what else changes labels."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from baremo.errors import UserError
from baremo.labels import LABELLED, Item, as_read, find_item, items_of
from baremo.transcript import Conversation
from baremo.versions import Catalog, Version
from services.session import Session
from warehouse import changes, labels, transcripts
from warehouse.connection import Lock, Row, lock_until_commit
from warehouse.labels import Label
from warehouse.queue import Lane

RECENT_DAYS = 30
HELD_FOR = timedelta(hours=1)


class Task(NamedTuple):
    """What a labeller is shown. It holds nothing that the judge wrote."""

    conversation: Conversation  # As far as the judge read it.
    lane: Lane
    version: Version
    items: list[Item]
    draw_id: int | None = None


def published_lanes(catalog: Catalog, workspace: str | None, agent: str | None) -> list[Lane]:
    if not catalog.versions:
        raise UserError("No agent is published yet. `baremo run` publishes and grades.")
    return [Lane(*key) for key in catalog.matching(workspace, agent)]


def chosen_graders(grader: str | None, among: tuple[str, ...] = LABELLED) -> tuple[str, ...]:
    if grader not in (None, *among):
        raise UserError(f"The grader cannot be {grader!r}. Use one of: {', '.join(among)}.")
    return (grader,) if grader else among


def next_task(session: Session, lane: Lane, grader: str, labeller: str) -> Task | None:
    """The same one until it is answered: skipping the hard ones would bias the sample."""
    connection, now = session.connection, session.clock.now()
    versions = session.catalog().versions.get(lane)
    if not versions:
        return None
    with connection.transaction():
        lock_until_commit(connection, Lock.LABELS)
        draw = labels.open_draw(connection, lane, grader, labeller)
        if draw is None:
            found = _queue(session, lane, items_of(versions[-1], grader), RECENT_DAYS, 1, now - HELD_FOR)
            if not found:
                return None
            draw = labels.add_draw(connection, lane, grader, labeller, versions[-1].number, found[0], now)
        version = versions[draw["agent_version"] - 1]
        return _tasks(session, lane, version, grader, [draw])[0]._replace(draw_id=draw["draw_id"])


def answer_task(
    session: Session, lane: Lane, grader: str, labeller: str, draw_id: int, answers: Mapping[str, str]
) -> bool:
    """`answers` is by each item's position, from 0. False if that draw is not this labeller's open one."""
    connection = session.connection
    with connection.transaction():
        lock_until_commit(connection, Lock.LABELS)
        draw = labels.open_draw(connection, lane, grader, labeller)
        if draw is None or draw["draw_id"] != draw_id:
            return False
        items = items_of(session.catalog().versions[lane][draw["agent_version"] - 1], grader)
        given = [
            label_of(
                session, draw["conversation_key"], lane, item, answers.get(str(n), ""), draw["read_up_to"], labeller
            )
            for n, item in enumerate(items)
        ]
        labels.store(connection, [replace(label, is_random=True) for label in given])
        labels.close_draw(connection, draw_id)
    return True


def draw_tasks(session: Session, lane: Lane, grader: str, count: int, days: int) -> list[Task]:
    """The head of the queue, for a sheet. Nothing is held, so drawing again gives the same until it is imported."""
    version = session.catalog().versions[lane][-1]
    drawn = _queue(session, lane, items_of(version, grader), days, count, datetime.max.replace(tzinfo=UTC))
    return _tasks(session, lane, version, grader, drawn)


def label_of(
    session: Session, key: int, lane: Lane, item: Item, text: str, read_up_to: datetime, labeller: str
) -> Label:
    label, now = item.read_label(text), session.clock.now()
    return Label(
        key, *lane, item.grader, item.name, item.revision, False, labeller, label, item.max_points, read_up_to, now
    )


def carry(session: Session, lanes: list[Lane], name: str, grader: str | None, old_name: str | None) -> int:
    """Someone says that an edit kept an item's meaning, so the labels of its earlier wordings count for this one."""
    catalog, carried, faults = session.catalog(), [], []
    for lane in lanes:
        try:
            item = find_item(catalog.versions[lane][-1], name, grader)
        except UserError as error:
            faults.append(f"{'/'.join(lane)}: {error}.")
            continue
        carried += [
            replace(label, item=item.name, item_revision=item.revision)
            for label in labels.left_behind(session.connection, lane, item, old_name)
        ]
    if len(faults) == len(lanes):
        raise UserError("\n".join(faults))
    with session.connection.transaction():
        return labels.store(session.connection, carried)


def _queue(session: Session, lane: Lane, items: list[Item], days: int, limit: int, held_since: datetime) -> list[Row]:
    if not items or "fct_labels" not in changes.existing_marts(session.connection):
        return []
    return labels.next_in_queue(session.connection, lane, items, days, limit, held_since)


def _tasks(session: Session, lane: Lane, version: Version, grader: str, drawn: list[Row]) -> list[Task]:
    conversations = transcripts.read_conversations(session.connection, [row["conversation_key"] for row in drawn])
    items = items_of(version, grader)
    return [Task(as_read(conversations[r["conversation_key"]], r["read_up_to"]), lane, version, items) for r in drawn]
