"""The change feed that keeps the marts in step, at a cost that follows new work."""

from collections.abc import Collection

from warehouse.connection import Connection, column, value

# Where to find every key of each kind of change.
_EVERYTHING = {
    "conversation": "select conversation_key from baremo_raw.conversations",
    "learning": "select learning_key from baremo_grading.learnings",
    "call": "select call_id from baremo_grading.judge_calls",
    "trial": "select trial_key from baremo_grading.trials",
}


def note(connection: Connection, kind: str, keys: Collection[int]) -> None:
    if keys:
        connection.execute("insert into baremo_grading.changes select %s, unnest(%b::bigint[])", [kind, list(keys)])


def note_conversations(connection: Connection, keys: Collection[int]) -> None:
    note(connection, "conversation", keys)


def note_everything(connection: Connection) -> None:
    for kind, keys in _EVERYTHING.items():
        connection.execute(f"insert into baremo_grading.changes select %s, * from ({keys}) as keys", [kind])


def any_pending(connection: Connection) -> bool:
    return bool(
        value(
            connection,
            "select exists (select from baremo_grading.changes) or exists (select from baremo_grading.mart_batch)",
        )
    )


def built_by(connection: Connection) -> str | None:
    digest: str | None = value(connection, "select project_digest from baremo_grading.mart_build")
    return digest


def existing_marts(connection: Connection) -> set[str]:
    return set(column(connection, "select tablename from pg_tables where schemaname = 'baremo_analytics'"))


def all_exist(connection: Connection, tables: Collection[tuple[str, str]]) -> bool:
    query = "select schemaname, tablename from pg_tables where starts_with(schemaname, 'baremo_')"
    return set(connection.execute(query)).issuperset(tables)


def open_batch(connection: Connection) -> int:
    """Fix what this build works on, so that later changes wait for the next. Returns its conversations."""
    connection.execute("""
        with taken as (delete from baremo_grading.changes returning kind, key)
        insert into baremo_grading.mart_batch select distinct kind, key from taken on conflict do nothing;
        analyze baremo_grading.mart_batch
    """)
    return int(value(connection, "select count(*) from baremo_grading.mart_batch where kind = 'conversation'"))


def batch_lacks(connection: Connection, kind: str) -> bool:
    """False for the days and agents that dbt works out as it goes."""
    query = "select 1 from baremo_grading.mart_batch where kind = %s order by key limit 1"
    return kind in _EVERYTHING and not value(connection, query, [kind])


def are_empty(connection: Connection, schema: str, table: str, source: str) -> bool:
    query = f"select 1 from baremo_grading.{source} union all select 1 from {schema}.{table} limit 1"
    return not value(connection, query)


def close_batch(connection: Connection, project_digest: str) -> None:
    with connection.transaction():
        connection.execute("delete from baremo_grading.mart_batch; delete from baremo_grading.mart_days")
        connection.execute("delete from baremo_grading.mart_build")
        connection.execute("insert into baremo_grading.mart_build values (true, %s)", [project_digest])
