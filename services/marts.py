"""Refreshes the marts from the change feed, one build at a time."""

from collections.abc import Collection
from typing import NamedTuple

from resources import dbt
from warehouse import changes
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
        if changes.built_by(connection) != dbt.project_digest() or dbt.mart_names() - changes.existing_marts(
            connection
        ):
            changes.note_everything(connection)
        elif not changes.any_pending(connection):
            return Refresh(0, [])
        conversations = changes.open_batch(connection)
        selection = ["--indirect-selection=empty", "--select", *only] if only else []
        refresh = Refresh(
            conversations, dbt.invoke(connection, ["build", "--exclude-resource-type=unit_test", *selection])
        )
        if not only and not refresh.failures:
            changes.close_batch(connection, dbt.project_digest())
        return refresh
