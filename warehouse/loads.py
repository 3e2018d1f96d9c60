"""The record of each file that was loaded, and of the rows that were set aside."""

from datetime import datetime

from psycopg.types.json import Jsonb

from baremo.readers.values import Rejection
from warehouse.connection import Connection, Row, rows, value


def begin_load(connection: Connection, file: str, stamp: str, now: datetime, error: str | None = None) -> int:
    if error is None:  # This load finds again whatever is still wrong with the file.
        connection.execute("delete from baremo_raw.rejected_rows where file = %s", [file])
    query = (
        "insert into baremo_raw.loads (file, file_stamp, loaded_at, error) values (%s, %s, %s, %s) returning load_id"
    )
    return int(value(connection, query, [file, stamp, now, error]))


def finish_load(connection: Connection, load_id: int, counts: Row) -> None:
    connection.execute("update baremo_raw.loads set counts = %s where load_id = %s", [Jsonb(counts), load_id])


def set_aside(connection: Connection, load_id: int, file: str, rejections: list[Rejection]) -> None:
    if rejections:
        statement = "copy baremo_raw.rejected_rows (file, load_id, line, cause, content) from stdin"
        with connection.cursor().copy(statement) as copy:
            for rejection in rejections:
                copy.write_row((file, load_id, *rejection))


def latest_stamps(connection: Connection, files: list[str]) -> dict[str, str]:
    query = """
        select distinct on (file) file, file_stamp from baremo_raw.loads
        where file = any(%s) order by file, load_id desc
    """
    return dict(connection.execute(query, [files]).fetchall())


def take_unchecked(connection: Connection) -> list[Row]:
    query = "update baremo_raw.loads set is_checked = true where not is_checked returning file, counts, error"
    return rows(connection, query)


def refresh_statistics(connection: Connection, changed: int) -> None:
    """After a change that is large for these tables, the planner cannot wait for autovacuum."""
    known = value(connection, "select reltuples from pg_class where oid = 'baremo_raw.conversations'::regclass")
    if changed < max(500, known / 10):
        return
    connection.execute("""
        analyze (skip_locked) baremo_raw.conversations (conversation_key, workspace, conversation_id),
            baremo_raw.messages (conversation_key), baremo_grading.work
    """)
