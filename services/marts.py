"""Refreshes the marts from the change feed, one build at a time."""

import sys
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from resources import dbt
from resources.database import open_warehouse
from warehouse import access, changes, work_counts
from warehouse.connection import Connection, Lock, holding


class Refresh(NamedTuple):
    conversations: int
    results: list[dbt.NodeResult]  # Empty if nothing had changed.

    @property
    def failures(self) -> list[dbt.NodeResult]:
        return [result for result in self.results if not result.succeeded]


def refresh_marts(connection: Connection, only: Collection[str] | None = None) -> Refresh:
    """With `only`, builds just those marts, and keeps the changes for the next whole build."""
    with holding(connection, Lock.MARTS):
        is_missing = not changes.all_exist(connection, [(table.schema, table.name) for table in dbt.tables()])
        is_rebuild = is_missing or changes.built_by(connection) != dbt.project_digest()
        if is_rebuild:
            changes.note_everything(connection)
        elif not changes.any_pending(connection):
            return Refresh(0, [])
        conversations = changes.open_batch(connection)
        work_counts.fold(connection)
        arguments = ["build", "--exclude-resource-type=unit_test", "--exclude-resource-type=exposure"]
        if is_rebuild:
            arguments += ["--vars", "{is_rebuild: true}"]
        if only:
            arguments += ["--indirect-selection=empty", "--select", *only]
        elif not is_rebuild and (idle := _idle_tables(connection)):
            arguments += ["--exclude", *idle]
        refresh = Refresh(conversations, dbt.invoke(connection, arguments))
        access.apply(connection)
        if not only and not refresh.failures:
            changes.close_batch(connection, dbt.project_digest())
        return refresh


def _idle_tables(connection: Connection) -> list[str]:
    """Those that this batch cannot change. dbt takes its time over each, even with no rows."""
    return [
        table.name
        for table in dbt.tables()
        if changes.batch_lacks(connection, table.follows)
        or (table.empty_without and changes.are_empty(connection, table.schema, table.name, table.empty_without))
    ]


if __name__ == "__main__":  # How the app refreshes them, given the project's folder.
    with open_warehouse(Path(sys.argv[1])) as warehouse:
        sys.exit("\n".join(failure.message for failure in refresh_marts(warehouse).failures) or 0)
