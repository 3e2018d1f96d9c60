"""What every service works with: a project, its warehouse and a clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from baremo.clock import Clock
from baremo.errors import UserError
from baremo.project_folder import Project, read_project
from baremo.text import digest
from baremo.versions import Catalog
from resources.database import open_warehouse
from warehouse import catalog, changes, work
from warehouse.connection import Connection, Lock, lock_until_commit


@dataclass
class Session:
    project: Project
    connection: Connection
    clock: Clock

    def catalog(self) -> Catalog:
        return catalog.read_catalog(self.connection, self.project.settings)

    def reconnect(self) -> None:
        """Only for one from `open_session`. What the old connection had locked is free."""
        self.connection.close()
        self.connection = open_warehouse(self.project.folder)


@contextmanager
def open_session(folder: Path, clock: Clock | None = None) -> Iterator[Session]:
    project = read_project(folder)
    session = Session(project, open_warehouse(project.folder), clock or Clock())
    try:
        apply_operating_settings(session)
        yield session
    finally:
        session.connection.close()


def apply_operating_settings(session: Session) -> None:
    """Judge, budget, waits and timezone belong to no version, and take effect as soon as they are read."""
    settings, connection = session.project.settings, session.connection
    stored = catalog.read_workspaces(connection)
    for name, workspace in settings.workspaces.items():
        judges = [settings.judge_for(name, agent) for agent in workspace.agents]
        parts = [workspace.budget, settings.waits, *judges]
        current = digest(workspace.timezone, [part and part.model_dump() for part in parts])
        before = stored.get(name)
        if before and before["settings_digest"] == current:
            continue
        zone_changed = before is None or before["timezone"] != workspace.timezone
        if zone_changed and not catalog.knows_timezone(connection, workspace.timezone):
            raise UserError(f"Postgres does not know the timezone {workspace.timezone}. Update it, or use another.")
        with connection.transaction():
            lock_until_commit(connection, Lock.CATALOG)
            catalog.write_workspace(connection, name, workspace, current)
            work.wake(connection, name, session.clock.now())
            if before and zone_changed:
                changes.note_everything(connection)
