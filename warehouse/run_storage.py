"""The schema in which Dagster keeps its runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from warehouse.connection import Connection, Lock, column, holding

_UNFINISHED = "setup_unfinished"


@contextmanager
def setting_up(connection: Connection) -> Iterator[None]:
    """Dagster makes its tables on first use, with no lock or transaction, and takes a half-made set for a whole one."""
    with holding(connection, Lock.MIGRATIONS):
        tables = column(connection, "select tablename from pg_tables where schemaname = 'baremo_dagster'")
        is_first_use = not tables or _UNFINISHED in tables
        if is_first_use:
            drops = "".join(f'drop table baremo_dagster."{table}" cascade; ' for table in tables)
            connection.execute(f"{drops}create table baremo_dagster.{_UNFINISHED} ()")
        yield
        if is_first_use:
            connection.execute(f"drop table baremo_dagster.{_UNFINISHED}")
