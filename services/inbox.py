"""The inbox: a folder whose files are loaded once they stop changing, and again if they change."""

from contextlib import suppress
from pathlib import Path

from baremo.readers.placement import Placement
from services.loading import LoadReport, file_name, file_stamp, load_file
from services.session import Session
from warehouse import loads
from warehouse.connection import Lock, holding

SETTLE_SECONDS = 2
_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload")


def new_files(session: Session) -> list[Path]:
    """Oldest first, so that the last edit of a message wins."""
    inbox, now = session.project.inbox, session.clock.now().timestamp()
    settled = {}
    for path in inbox.rglob("*"):
        is_hidden = any(part.startswith((".", "~")) for part in path.relative_to(inbox).parts)
        with suppress(FileNotFoundError):
            if not is_hidden and path.suffix not in _UNFINISHED and path.is_file():
                modified = path.stat().st_mtime
                if abs(now - modified) >= SETTLE_SECONDS:
                    settled[path] = modified
    if not settled:
        return []
    settings = Placement(session.project.settings).digest
    loaded = loads.latest_stamps(session.connection, [file_name(path) for path in settled], settings)
    return sorted((p for p in settled if loaded.get(file_name(p)) != file_stamp(p)), key=lambda p: (settled[p], p))


def load_inbox(session: Session) -> list[LoadReport]:
    with holding(session.connection, Lock.INBOX):
        return [load_file(session, path, _placement(session, path)) for path in new_files(session)]


def _placement(session: Session, path: Path) -> Placement:
    """A file in `inbox/WORKSPACE/` or `inbox/WORKSPACE/AGENT/` need not name them."""
    settings = session.project.settings
    workspace, agent, *_ = (*path.relative_to(session.project.inbox).parts[:-1], "", "")
    if workspace not in settings.workspaces:
        return Placement(settings)
    return Placement(settings, workspace, agent if agent in settings.workspaces[workspace].agents else None)
