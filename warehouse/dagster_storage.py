"""What Dagster's own API cannot do in its tables, where those are in the warehouse."""

from datetime import datetime

from warehouse.connection import Connection, value


def prune_checks(connection: Connection, before: datetime) -> None:
    """Deleting a run leaves the results of its asset checks behind."""
    if value(connection, "select to_regclass('baremo_dagster.asset_check_executions')"):
        query = """
            delete from baremo_dagster.asset_check_executions as checks where id < coalesce((
                select id from baremo_dagster.asset_check_executions where create_timestamp >= %s order by id limit 1
            ), 1e18::bigint) and not exists (select from baremo_dagster.runs where run_id = checks.run_id)
        """
        connection.execute(query, [before])
