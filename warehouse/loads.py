"""The record of each load."""

from datetime import datetime

from psycopg.types.json import Jsonb

from warehouse.connection import Connection, Row, rows, value


def begin_load(
    connection: Connection, file: str, stamp: str | None, settings_digest: str, now: datetime, error: str | None = None
) -> int:
    query = """
        insert into baremo_raw.loads (file, file_stamp, settings_digest, loaded_at, error)
        values (%s, %s, %s, %s, %s) returning load_id
    """
    return int(value(connection, query, [file, stamp, settings_digest, now, error]))


def finish_load(connection: Connection, load_id: int, counts: Row, needs_check: bool) -> None:
    query = "update baremo_raw.loads set counts = %s, is_checked = %s where load_id = %s"
    connection.execute(query, [Jsonb(counts), not needs_check, load_id])


def latest_stamps(connection: Connection, files: list[str], settings_digest: str) -> dict[str, str]:
    """Leaves out a file that went wrong under other settings, since these may read it."""
    query = """
        select file, file_stamp from (
            select distinct on (file) * from baremo_raw.loads where file = any(%s) order by file, load_id desc
        ) as latest
        where settings_digest = %s or (error is null and counts -> 'rejected' = '0')
    """
    return dict(connection.execute(query, [files, settings_digest]).fetchall())


def latest_failure(connection: Connection, file: str) -> Row | None:
    """The latest load, if it was refused."""
    query = "select error, loaded_at from baremo_raw.loads where file = %s order by load_id desc limit 1"
    return next((load for load in rows(connection, query, [file]) if load["error"]), None)


def take_unchecked(connection: Connection) -> list[Row]:
    query = "update baremo_raw.loads set is_checked = true where not is_checked returning file, counts, error"
    return rows(connection, query)


def prefer_indexes(connection: Connection) -> None:
    """Until commit. A load outgrows the planner's statistics, and a scan for each batch would make it quadratic."""
    connection.execute("set local enable_seqscan = off")


def refresh_statistics(connection: Connection, changed: int) -> None:
    """After a change that is large for these tables, the planner cannot wait for autovacuum."""
    known = "select reltuples from pg_class where oid = 'baremo_raw.conversations'::regclass"
    if changed < 500 or changed < value(connection, known) / 10:
        return
    connection.execute("""
        analyze (skip_locked) baremo_raw.conversations (conversation_key, workspace, conversation_id),
            baremo_raw.messages (conversation_key), baremo_grading.work
    """)
