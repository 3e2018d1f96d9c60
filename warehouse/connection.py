"""Opens the warehouse, and names its advisory locks."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import Any

import msgspec
import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row
from psycopg.types.json import set_json_dumps, set_json_loads

from baremo.errors import Unavailable, UserError

Connection = psycopg.Connection[Any]
Row = dict[str, Any]

OLDEST_POSTGRES = 15

# Each end gives the other up after a minute of silence. By default a vanished machine keeps its locks for two hours.
_CLIENT_SETTINGS = {
    "application_name": "baremo",
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
_SERVER_SETTINGS = {
    "tcp_keepalives_idle": 30,
    "tcp_keepalives_interval": 10,
    "tcp_keepalives_count": 3,
    "tcp_user_timeout": 60_000,
    "idle_session_timeout": 0,  # A connection may sit idle to hold a lock.
    "jit": "off",
}
# Not every platform and build has these.
_OPTIONAL_SETTINGS = {
    "client_connection_check_interval": 500,  # Or a killed client's statement runs on, and holds its locks.
    "default_toast_compression": "lz4",
}


class Lock(IntEnum):
    """The first half of each advisory lock's key."""

    MIGRATIONS = 0x42520001
    CATALOG = 0x42520002  # Loads share it. Whatever replans work in bulk takes it alone.
    BUDGET = 0x42520003
    WORKER = 0x42520004
    MARTS = 0x42520005
    INBOX = 0x42520006
    DUTY = 0x42520007
    SAMPLING = 0x42520010
    LEARNINGS = 0x42520011
    SOURCES = 0x42520020
    THREADS = 0x42520021
    TRIAL = 0x42520030
    BATCHES = 0x42520B00
    LABELS = 0x42520070
    RUN = 0x42520080


def connection_settings(url: str) -> Row:
    try:
        return conninfo_to_dict(url)
    except psycopg.Error:
        # The driver's own message repeats the URL, password and all.
        raise UserError(
            "BAREMO_DATABASE_URL is not a Postgres URL. Write postgresql://user:password@host:5432/database."
        ) from None


def connect(url: str) -> Connection:
    settings: Row = _CLIENT_SETTINGS | connection_settings(url)
    try:
        # Tables grow by orders of magnitude within one run, so a cached plan would soon be a bad one.
        connection = psycopg.connect(**settings, autocommit=True, prepare_threshold=None)
    except psycopg.OperationalError as error:
        cause = str(error).strip().splitlines()[0]
        raise Unavailable(f"Cannot connect to Postgres: {cause}. Check the server and BAREMO_DATABASE_URL.") from None
    if connection.info.server_version < OLDEST_POSTGRES * 10000:
        connection.close()
        raise UserError(f"Baremo needs Postgres {OLDEST_POSTGRES} or later. Upgrade the server.")
    set_json_dumps(msgspec.json.encode, connection)
    set_json_loads(msgspec.json.decode, connection)
    required = _SERVER_SETTINGS | {"timezone": "UTC", "client_encoding": "UTF8"}
    connection.execute("; ".join(f"set {name} = '{setting}'" for name, setting in required.items()))
    for name, setting in _OPTIONAL_SETTINGS.items():
        with suppress(psycopg.errors.InvalidParameterValue):
            connection.execute(f"set {name} = '{setting}'")
    return connection


def server_options(connection: Connection) -> str:
    """As libpq's `options`, for another driver to connect as this one has."""
    query = "select string_agg(format('-c %%s=%%s', name, current_setting(name)), ' ') from unnest(%s::text[]) as name"
    return f"{connection.info.options} {value(connection, query, [[*_SERVER_SETTINGS, *_OPTIONAL_SETTINGS]])}"


def is_lost(connection: Connection) -> bool:
    with suppress(psycopg.Error):
        connection.execute("")
    return connection.closed


def rows(connection: Connection, query: str, parameters: Any = None) -> list[Row]:
    return connection.cursor(row_factory=dict_row).execute(query, parameters).fetchall()


def column(connection: Connection, query: str, parameters: Any = None) -> list[Any]:
    return [row[0] for row in connection.execute(query, parameters)]


def value(connection: Connection, query: str, parameters: Any = None) -> Any:
    row = connection.execute(query, parameters).fetchone()
    return row[0] if row else None


def next_ids(connection: Connection, table: str, id_column: str, count: int) -> list[int]:
    """Ids for rows about to be written in bulk."""
    query = "select nextval(s) from cast(pg_get_serial_sequence(%s, %s) as regclass) s, generate_series(1, %s)"
    return column(connection, query, [table, id_column, count]) if count else []


def lock_until_commit(connection: Connection, lock: Lock, name: str = "", shared: bool = False) -> None:
    function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
    connection.execute(f"select {function}(%s::integer, hashtext(%s))", [lock.value, name])


@contextmanager
def holding(connection: Connection, lock: Lock, key: int = 0) -> Iterator[None]:
    """Hold a lock across transactions. It is freed at once if this process dies."""
    connection.execute("select pg_advisory_lock(%s::integer, %s::integer)", [lock.value, key])
    try:
        yield
    finally:
        if not connection.closed:
            connection.execute("select pg_advisory_unlock(%s::integer, %s::integer)", [lock.value, key])


def share_until_closed(connection: Connection, lock: Lock, key: int) -> None:
    connection.execute("select pg_advisory_lock_shared(%s::integer, %s::integer)", [lock.value, key])


def holders(lock: Lock) -> str:
    """A query for the keys under which a lock is held in this database."""
    return f"""
        select objid::bigint from pg_locks
        where locktype = 'advisory' and classid = {lock.value}
          and database = (select oid from pg_database where datname = current_database())
    """


def is_held(connection: Connection, lock: Lock) -> bool:
    return bool(column(connection, holders(lock)))
