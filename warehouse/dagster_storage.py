"""What Dagster's own API cannot do in its tables, where those are in the warehouse."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from warehouse.connection import Connection, Lock, column, holding, value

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


def prune_checks(connection: Connection, before: datetime) -> None:
    """Deleting a run leaves the results of its asset checks behind."""
    if value(connection, "select to_regclass('baremo_dagster.asset_check_executions')"):
        query = """
            delete from baremo_dagster.asset_check_executions as checks where id < coalesce((
                select id from baremo_dagster.asset_check_executions where create_timestamp >= %s order by id limit 1
            ), 1e18::bigint) and not exists (select from baremo_dagster.runs where run_id = checks.run_id)
        """
        connection.execute(query, [before])
