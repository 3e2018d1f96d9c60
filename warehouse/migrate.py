"""Applies the numbered migrations, forward only and under a lock."""

from pathlib import Path

import psycopg

from baremo.errors import UserError
from warehouse.connection import Connection, Lock, holding, value

MIGRATIONS = Path(__file__).with_name("migrations")

_BOOTSTRAP = """
    create schema if not exists baremo_raw;
    create schema if not exists baremo_grading;
    create schema if not exists baremo_analytics;
    create schema if not exists baremo_dagster;
    create table if not exists baremo_grading.migrations (
        number integer primary key, name text not null, applied_at timestamptz not null default now()
    )
"""


def migrate(connection: Connection, folder: Path = MIGRATIONS) -> None:
    files = {int(path.name[:4]): path for path in sorted(folder.glob("*.sql"))}
    if _applied(connection) == max(files):
        return
    try:
        with holding(connection, Lock.MIGRATIONS):
            connection.execute(_BOOTSTRAP)
            applied = _applied(connection)
            if applied > max(files):
                raise UserError("This warehouse was written by a newer Baremo. Upgrade Baremo to open it.")
            for number, path in files.items():
                if number > applied:
                    with connection.transaction():
                        connection.execute(path.read_bytes())
                        connection.execute("insert into baremo_grading.migrations values (%s, %s)", [number, path.stem])
    except psycopg.errors.InsufficientPrivilege as error:
        raise UserError(
            f"Cannot set up the warehouse: {error.diag.message_primary}. Connect as a role that may create "
            "schemas in this database and owns Baremo's."
        ) from None


def _applied(connection: Connection) -> int:
    # Not to_regclass, whose cache can miss a table that another process has just made.
    exists = """
        select 1 from pg_tables where schemaname = 'baremo_grading' and tablename = 'migrations'
            and exists (select from pg_namespace where nspname = 'baremo_dagster')  -- Backups leave it out.
    """
    if not value(connection, exists):
        return 0
    return int(value(connection, "select coalesce(max(number), 0) from baremo_grading.migrations"))
