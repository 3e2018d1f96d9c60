"""Recommendations, their wordings, and the learnings that those are merged into."""

from datetime import datetime

from psycopg.types.json import Jsonb

from warehouse import changes
from warehouse.connection import Connection, Row, column, rows, value
from warehouse.queue import Lane


def replace_recommendations(connection: Connection, graded: list[tuple[int, str]], recommendations: list[Row]) -> None:
    """`graded` lists each conversation and agent with a new grade, whether or not it recommends anything."""
    touched = """
        insert into baremo_grading.changes select distinct 'learning', learning_key
        from changed join baremo_grading.wordings using (workspace, agent, digest) where learning_key is not null
    """
    connection.execute(
        f"""
        with changed as (
            delete from baremo_grading.recommendations
            where (conversation_key, agent) in (select * from unnest(%s::bigint[], %s::text[])) returning *
        ) {touched}
        """,
        [list(values) for values in zip(*graded, strict=True)],
    )
    if recommendations:
        connection.execute(
            f"""
            with worded as (
                insert into baremo_grading.wordings as known (workspace, agent, digest, text, first_seen_at)
                select distinct on (1, 2, 3) workspace, agent, digest, text, first_seen_at
                from jsonb_populate_recordset(null::baremo_grading.wordings, %(rows)s)
                order by 1, 2, 3, 5
                on conflict (workspace, agent, digest) do update set is_new = true
                    where known.learning_key is null and not known.is_new
            ), changed as (
                insert into baremo_grading.recommendations
                select distinct * from jsonb_populate_recordset(null::baremo_grading.recommendations, %(rows)s)
                returning *
            ) {touched}
            """,
            {"rows": Jsonb(recommendations)},
        )


def lanes_to_merge(connection: Connection, merged_before: datetime) -> list[Lane]:
    query = """
        select workspace, agent from baremo_grading.agent_versions as lane
        left join baremo_grading.learning_merges using (workspace, agent)
        where version = 1 and coalesce(merged_at, '-infinity') <= %s and exists (
            select from baremo_grading.wordings where is_new and (workspace, agent) = (lane.workspace, lane.agent)
        )
        order by 1, 2
    """
    return [Lane(*row) for row in connection.execute(query, [merged_before])]


def note_merge(connection: Connection, lane: Lane, now: datetime) -> None:
    connection.execute(
        """
        insert into baremo_grading.learning_merges values (%s, %s, %s)
        on conflict (workspace, agent) do update set merged_at = excluded.merged_at
        """,
        [*lane, now],
    )


def take_new_wordings(connection: Connection, lane: Lane, limit: int) -> list[Row]:
    """The most repeated, and then a uniform sample. The others are passed over until they come up again."""
    return rows(
        connection,
        """
        with chosen as (
            select digest, text, first_seen_at, count(*) as conversations from baremo_grading.wordings
            join baremo_grading.recommendations using (workspace, agent, digest)
            where is_new and (workspace, agent) = (%(workspace)s, %(agent)s)
            group by 1, 2, 3 order by 4 desc, 1 limit %(limit)s
        ), passed_over as (
            update baremo_grading.wordings set is_new = false
            where is_new and (workspace, agent) = (%(workspace)s, %(agent)s)
                and digest not in (select digest from chosen)
        )
        select * from chosen order by conversations desc, digest
        """,
        lane._asdict() | {"limit": limit},
    )


def to_compare_with(connection: Connection, lane: Lane, limit: int) -> list[Row]:
    """Decided ones first, so that they do not come back in other words."""
    query = f"""
        select learning_key, text from {_supported(connection)} where (workspace, agent) = (%s, %s)
        order by status = 'pending', conversations desc, learning_key limit %s
    """
    return rows(connection, query, [*lane, limit])


def create(connection: Connection, lane: Lane, text: str, first_seen_at: datetime) -> int:
    query = """
        insert into baremo_grading.learnings (workspace, agent, text, first_seen_at) values (%s, %s, %s, %s)
        returning learning_key
    """
    return int(value(connection, query, [*lane, text, first_seen_at]))


def attach(connection: Connection, lane: Lane, digests: list[str], learning_keys: list[int]) -> None:
    connection.execute(
        """
        update baremo_grading.wordings set is_new = false, learning_key = merged.learning_key
        from unnest(%s::text[], %s::bigint[]) as merged (digest, learning_key)
        where (workspace, agent) = (%s, %s) and wordings.digest = merged.digest
        """,
        [digests, learning_keys, *lane],
    )
    changes.note(connection, "learning", set(learning_keys))


def ranked(connection: Connection, workspace: str | None, agent: str | None, status: str | None) -> list[Row]:
    """A pending one that no current grade supports is left out."""
    query = f"""
        select learning_key, workspace, agent, coalesce(applied_text, text) as text, status, decided_at, conversations
        from {_supported(connection)}
        where workspace = coalesce(%s, workspace) and agent = coalesce(%s, agent) and status = coalesce(%s, status)
            and (conversations > 0 or status <> 'pending')
        order by conversations desc, learning_key
    """
    return rows(connection, query, [workspace, agent, status])


def lock(connection: Connection, learning_key: int) -> Row | None:
    query = "select * from baremo_grading.learnings where learning_key = %s for no key update"
    return next(iter(rows(connection, query, [learning_key])), None)


def decide(connection: Connection, learning_key: int, status: str, text: str | None, now: datetime) -> None:
    query = """
        update baremo_grading.learnings set status = %s, applied_text = %s, decided_at = %s
        where learning_key = %s returning learning_key
    """
    changes.note(connection, "learning", column(connection, query, [status, text, now, learning_key]))


def _supported(connection: Connection) -> str:
    """Each learning with its support as of the last build. Counting that reads every conversation behind it."""
    if "fct_learnings" not in changes.existing_marts(connection):
        return "baremo_grading.supported_learnings"
    return """(
        select learning_key, live.workspace, live.agent, live.text, live.status, live.applied_text, live.decided_at,
            coalesce(mart.conversations, live.conversations) as conversations
        from baremo_grading.supported_learnings as live
        left join baremo_analytics.fct_learnings as mart using (learning_key)
    ) as supported"""
