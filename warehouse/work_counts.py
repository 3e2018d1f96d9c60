"""How much work is in each state. Triggers keep the counts, so reading them costs the same however much is stored."""

from collections.abc import Collection
from datetime import datetime

from baremo.work import Priority
from warehouse.connection import Connection, Row, rows, value

_STATE = "workspace, agent, grader, status, reason"


def by_state(connection: Connection) -> list[Row]:
    query = f"""
        select {_STATE}, sum(count)::bigint as count, coalesce(sum(count) filter (where is_stale), 0)::bigint as stale
        from baremo_grading.work_counts group by {_STATE} having sum(count) > 0 order by {_STATE}
    """
    return rows(connection, query)


def fold(connection: Connection) -> None:
    """Leave one row for each state."""
    connection.execute(f"""
        with taken as (delete from baremo_grading.work_counts returning *)
        insert into baremo_grading.work_counts
        select {_STATE}, is_stale, sum(count) from taken group by {_STATE}, is_stale having sum(count) <> 0
    """)


def first_due(connection: Connection, workspace: str, agent: str, grader: str) -> datetime | None:
    """Of a backlog, this looks only at the work that would be claimed first."""
    waiting = """
        select due_at from baremo_grading.work
        where (workspace, agent, grader) = (%(workspace)s, %(agent)s, %(grader)s)
          and status = 'waiting' and due_at is not null
    """
    query = f"""
        select least(
            ({waiting} and priority = {Priority.LIVE} order by due_at limit 1),
            ({waiting} and priority > {Priority.LIVE} order by priority, last_message_at desc limit 1)
        )
    """
    due_at: datetime | None = value(connection, query, {"workspace": workspace, "agent": agent, "grader": grader})
    return due_at


def more_due_than(connection: Connection, workspace: str, agent: str, is_live: bool, now: datetime, count: int) -> bool:
    tier, order = ("=", "due_at") if is_live else (">", "priority, last_message_at desc")
    query = f"""
        select 1 from baremo_grading.work
        where (workspace, agent) = (%s, %s) and status = 'waiting' and priority {tier} {Priority.LIVE}
          and due_at <= %s
        order by {order} offset %s limit 1
    """
    return bool(value(connection, query, [workspace, agent, now, count]))


def examples(connection: Connection, reasons: Collection[str]) -> dict[str, str]:
    """What the judge or the budget said in one case of each of these reasons, where it said anything."""
    # With `=`, Postgres would scan the table for a common reason, expecting to meet a detail soon.
    query = """
        select reason, detail from unnest(%s::text[]) as wanted, lateral (
            select reason, detail from baremo_grading.work
            where reason >= wanted and detail is not null order by reason limit 1
        ) as found
    """
    return dict(connection.execute(query, [sorted(reasons)]).fetchall())
