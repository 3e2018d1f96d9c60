"""People's labels, and the random queue that asks for them."""

from collections.abc import Collection
from datetime import datetime

import msgspec
from psycopg.types.json import Jsonb

from baremo.labels import Item
from warehouse import changes
from warehouse.connection import Connection, Row, column, rows
from warehouse.queue import Lane


class Label(msgspec.Struct, frozen=True):
    conversation_key: int
    workspace: str
    agent: str
    grader: str
    item: str
    item_revision: str
    is_random: bool
    labeller: str
    label: str
    max_points: int | None
    read_up_to: datetime
    labelled_at: datetime

    @property
    def key(self) -> tuple[object, ...]:
        """A later label with the same key replaces this one."""
        return tuple(getattr(self, name) for name in _KEY.split(", "))


_COLUMNS = ", ".join(Label.__struct_fields__)
_KEY = "conversation_key, agent, grader, item, item_revision, is_random, labeller"
_OF_LANE = "workspace = %(workspace)s and agent = %(agent)s"
_OF_ITEM = f"{_OF_LANE} and grader = %(grader)s and item = %(name)s"
# For each grader: the mart of graded conversations, their work's part, and the revisions that their results rule on.
_RESULTS = {
    "evaluation": ("fct_evaluations", "''", "fct_criterion_results", "criterion, criterion_revision"),
    "objectives": ("fct_objective_evaluations", "''", "fct_objective_results", "objective, objective_revision"),
    "quality": ("fct_quality_results", "local_date", "fct_quality_results", "unnest(%(names)s::text[]), ''"),
}


def store(connection: Connection, labels: list[Label]) -> int:
    """Returns how many were new or different."""
    changed = column(
        connection,
        f"""
        insert into baremo_grading.labels as stored ({_COLUMNS})
        select {_COLUMNS} from jsonb_populate_recordset(null::baremo_grading.labels, %s)
        on conflict ({_KEY}) do update set label = excluded.label, read_up_to = excluded.read_up_to,
            labelled_at = excluded.labelled_at, label_number = default
        where (stored.label, stored.read_up_to) <> (excluded.label, excluded.read_up_to)
        returning conversation_key
        """,
        [Jsonb(labels)],
    )
    changes.note_conversations(connection, set(changed))
    return len(changed)


def of_conversations(connection: Connection, keys: Collection[int]) -> list[Label]:
    """Oldest first."""
    query = f"select {_COLUMNS} from baremo_grading.labels where conversation_key = any(%s) order by label_number"
    return [Label(*row) for row in connection.execute(query, [list(keys)])]


def left_behind(connection: Connection, lane: Lane, item: Item, name: str | None = None) -> list[Label]:
    """The newest labels of an earlier wording, on the same scale, in conversations that have none of this one."""
    query = f"""
        select {_COLUMNS} from (
            select distinct on (conversation_key, is_random, labeller) * from baremo_grading.labels as old
            where {_OF_LANE} and grader = %(grader)s and item = %(old_name)s
                and max_points is not distinct from %(max_points)s
                and not exists (
                    select from baremo_grading.labels
                    where conversation_key = old.conversation_key and {_OF_ITEM} and item_revision = %(revision)s
                )
            order by conversation_key, is_random, labeller, label_number desc
        ) as newest order by label_number
    """
    parameters = lane._asdict() | item._asdict() | {"old_name": name or item.name}
    return [Label(*row) for row in connection.execute(query, parameters)]


def next_in_queue(
    connection: Connection, lane: Lane, items: list[Item], days: int, limit: int, held_since: datetime
) -> list[Row]:
    """Graded conversations that lack a random label on one of these items, which all belong to one grader.

    The order is fixed and owes nothing to any verdict. So those labelled so far are a uniform sample, and newer
    conversations take their fair place in it.
    """
    graded, part, results, item = _RESULTS[items[0].grader]
    # Shuffled first, so that only as many are looked into as it takes to fill the limit.
    query = f"""
        select conversation_key, read_up_to from (
            select conversation_key, array_agg({part}::text) as parts,
                sha256(convert_to('labels/' || conversation_id, 'UTF8')) as place
            from baremo_analytics.{graded}
            where {_OF_LANE}
                and local_date > (select max(local_date) from baremo_analytics.{graded} where {_OF_LANE}) - %(days)s
            group by place, conversation_key order by place
        ) as recent, lateral (
            select max(graded_up_to) as read_up_to
            from (
                select {item} from baremo_analytics.{results}
                where conversation_key = recent.conversation_key and agent = %(agent)s
            ) as results (item, item_revision)
            join unnest(%(names)s::text[], %(revisions)s::text[]) as wanted (item, item_revision)
                using (item, item_revision)
            join baremo_grading.work on (work.conversation_key, work.agent, work.grader)
                = (recent.conversation_key, %(agent)s, %(grader)s) and part = any(parts)
            where not (select is_expired from baremo_raw.conversations where conversation_key = work.conversation_key)
                and not exists (
                    select from baremo_grading.labels
                    where (conversation_key, agent, grader) = (recent.conversation_key, %(agent)s, %(grader)s)
                        and (item, item_revision) = (results.item, results.item_revision)
                        and is_random and read_up_to >= graded_up_to
                )
        ) as unlabelled
        where read_up_to is not null and conversation_key not in (
            select conversation_key from baremo_grading.label_draws
            where {_OF_LANE} and grader = %(grader)s and drawn_at > %(held_since)s
        )
        order by place limit %(limit)s
    """
    parameters = lane._asdict() | {
        "grader": items[0].grader,
        "names": [item.name for item in items],
        "revisions": [item.revision for item in items],
        "days": days,
        "limit": limit,
        "held_since": held_since,
    }
    return rows(connection, query, parameters)


def open_draw(connection: Connection, lane: Lane, grader: str, labeller: str) -> Row | None:
    query = "select * from baremo_grading.label_draws where (workspace, agent, grader, labeller) = (%s, %s, %s, %s)"
    return next(iter(rows(connection, query, [*lane, grader, labeller])), None)


def add_draw(
    connection: Connection, lane: Lane, grader: str, labeller: str, version: int, drawn: Row, now: datetime
) -> Row:
    """Whoever held the conversation before has left it for too long, and loses it."""
    connection.execute(
        "delete from baremo_grading.label_draws where (conversation_key, agent, grader) = (%s, %s, %s)",
        [drawn["conversation_key"], lane.agent, grader],
    )
    query = "insert into baremo_grading.label_draws values (default, %s, %s, %s, %s, %s, %s, %s, %s) returning *"
    return rows(
        connection, query, [drawn["conversation_key"], *lane, grader, labeller, version, drawn["read_up_to"], now]
    )[0]


def close_draw(connection: Connection, draw_id: int) -> None:
    connection.execute("delete from baremo_grading.label_draws where draw_id = %s", [draw_id])
