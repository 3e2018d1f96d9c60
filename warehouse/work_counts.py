"""How much work is in each state. Triggers keep the counts, so reading them costs the same however much is stored."""

from collections.abc import Collection

from warehouse.connection import Connection, Row, rows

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
