"""Loads transcripts. A file goes in as one transaction, so nothing in it is graded until all of it is in."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from psycopg.errors import DeadlockDetected

from baremo.errors import UserError
from baremo.readers import Item, read_content, read_file
from baremo.readers.placement import Placement
from baremo.text import storable
from services.loading.grouping import by_conversation
from services.loading.loader import Loader, Origin
from services.loading.report import LoadReport
from services.loading.writer import background_writer
from services.session import Session
from warehouse import loads
from warehouse.connection import Lock, lock_until_commit

__all__ = ["LoadReport", "Origin", "Progress", "file_name", "file_stamp", "load", "load_body", "load_file", "refuse"]

Progress = Callable[[int], None]
_REPEATS = 2


def file_stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_size}:{status.st_mtime_ns}"


def file_name(path: Path) -> str:
    return str(storable(str(path.resolve())))


def load_file(
    session: Session,
    path: Path,
    placement: Placement,
    file_format: str | None = None,
    on_progress: Progress = lambda messages: None,
) -> LoadReport:
    origin = Origin(file_name(path), is_full_copy=True, stamp=file_stamp(path))
    try:
        placement = placement.for_file(path.absolute())
        read = partial(read_file, path, file_format, placement)
        return _load_again_if_deadlocked(session, origin, read, placement, on_progress, can_repeat=path.is_file())
    except UserError as error:
        return refuse(session, origin, error)


def load_body(
    session: Session, body: bytes, placement: Placement, sender: str = "posted", file_format: str | None = None
) -> LoadReport:
    """Load bytes in any format that a file can have. Many may run at once, each with a session of its own."""
    origin = Origin(storable(sender), is_full_copy=False)
    try:
        read = partial(read_content, sender, body, file_format, placement)
        return _load_again_if_deadlocked(session, origin, read, placement)
    except UserError as error:
        return refuse(session, origin, error)


def load(
    session: Session,
    origin: Origin,
    items: Iterable[Item],
    placement: Placement,
    on_progress: Progress = lambda messages: None,
) -> LoadReport:
    connection = session.connection
    with connection.transaction():
        lock_until_commit(connection, Lock.CATALOG, shared=True)
        loads.prefer_indexes(connection)
        loader = Loader(session, placement, origin)
        _store(loader, items, on_progress)
        report = loader.finish()
    loads.refresh_statistics(connection, report.changed_conversations)
    return report


def refuse(session: Session, origin: Origin, error: Exception) -> LoadReport:
    """Record that nothing could be loaded, for `baremo status` to show."""
    cause, settings = storable(str(error)), Placement(session.project.settings).digest
    loads.begin_load(session.connection, origin.name, origin.stamp, settings, session.clock.now(), cause)
    return LoadReport(origin.name, error=cause)


def _load_again_if_deadlocked(
    session: Session,
    origin: Origin,
    read: Callable[[], Iterable[Item]],
    placement: Placement,
    on_progress: Progress = lambda messages: None,
    can_repeat: bool = True,
) -> LoadReport:
    """Loads lock what is stored before they create what is new, so two that overlap can deadlock. One rolls back."""
    for _ in range(_REPEATS if can_repeat else 0):
        with suppress(DeadlockDetected):
            return load(session, origin, read(), placement, on_progress)
    return load(session, origin, read(), placement, on_progress)


def _store(loader: Loader, items: Iterable[Item], on_progress: Progress) -> None:
    merged = None
    with background_writer(loader.connection) as writer:
        for batch in by_conversation(loader.excerpts_of(items)):
            writer.wait()
            on_progress(loader.report.roles.total())
            held = loader.hold(batch)
            if merged:
                writer.start(partial(loader.write, merged))
            merged = loader.merge(held)
    if merged:
        loader.write(merged)
