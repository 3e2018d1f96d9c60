"""Refreshes the marts from the change feed, one build at a time."""

import sys
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from resources import dbt
from resources.database import open_warehouse
from warehouse import access, changes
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
        is_missing = bool(dbt.mart_names() - changes.existing_marts(connection))
        is_rebuild = is_missing or changes.built_by(connection) != dbt.project_digest()
        if is_rebuild:
            changes.note_everything(connection)
        elif not changes.any_pending(connection):
            return Refresh(0, [])
        conversations = changes.open_batch(connection)
        arguments = ["build", "--exclude-resource-type=unit_test", "--exclude-resource-type=exposure"]
        if not is_rebuild:
            arguments += ["--vars", "{write_comments: false}"]
        if only:
            arguments += ["--indirect-selection=empty", "--select", *only]
        elif not is_rebuild and (idle := _idle_marts(connection)):
            arguments += ["--exclude", *idle]
        refresh = Refresh(conversations, dbt.invoke(connection, arguments))
        access.apply(connection)
        if not only and not refresh.failures:
            changes.close_batch(connection, dbt.project_digest())
        return refresh


def _idle_marts(connection: Connection) -> list[str]:
    """Those that this batch cannot change. dbt takes a fifth of a second over each, even with no rows."""
    idle = []
    for name, meta in dbt.mart_settings().items():
        is_unused = "empty_without" in meta and changes.are_empty(connection, name, meta["empty_without"])
        if is_unused or changes.batch_lacks(connection, meta["follows"]):
            idle.append(name)
    return idle


if __name__ == "__main__":  # How the app refreshes them, given the project's folder.
    with open_warehouse(Path(sys.argv[1])) as warehouse:
        sys.exit("\n".join(failure.message for failure in refresh_marts(warehouse).failures) or 0)
