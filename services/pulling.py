"""Pulls what is new or has changed from the project's Postgres sources."""

from collections.abc import Iterator
from datetime import timedelta

from baremo.errors import Unavailable, UserError
from baremo.project import Settings
from baremo.readers import read_records
from baremo.readers.json_files import json_record
from baremo.readers.placement import Placement
from baremo.sources import Source
from baremo.text import digest
from resources.source_tables import SourceTable, open_table
from services.loading import LoadReport, Origin, Progress, load, refuse
from services.session import Session
from warehouse import loads, pulls
from warehouse.connection import Lock, holding, is_held
from warehouse.pulls import Checksums

# Between sweeps, only this many of the newest slices are compared.
RECENT_SLICES = 3
_PAUSE_AFTER_FAILURE = timedelta(minutes=2)
_SENSOR_SECONDS = 20  # Dagster gives a sensor a minute.


def pulled_sources(settings: Settings) -> dict[str, Source]:
    return {name: source for name, source in settings.sources.items() if not source.files}


def pull_all(session: Session, sweep: bool = False, on_progress: Progress = lambda messages: None) -> list[LoadReport]:
    """With `sweep`, every row is compared and not only the recent ones. A source that fails stops no other."""
    reports = []
    for name, source in pulled_sources(session.project.settings).items():
        with holding(session.connection, Lock.SOURCES):
            try:
                reports.append(_Pull(session, name, source).run(sweep, on_progress))
            except (UserError, Unavailable) as error:
                reports.append(refuse(session, _origin(name), error))
    return reports


def needs_run(session: Session) -> str | None:
    """Asks each source about its recent rows only. One that fails shows in `baremo status`."""
    if is_held(session.connection, Lock.SOURCES):
        return None
    for name, source in pulled_sources(session.project.settings).items():
        failure = loads.latest_failure(session.connection, _origin(name).name)
        if failure and session.clock.now() - failure["loaded_at"] < _PAUSE_AFTER_FAILURE:
            continue
        try:
            pull = _Pull(session, name, source)
            with open_table(source, _SENSOR_SECONDS) as table:
                if pull.is_sweep_due or failure:
                    return f"the source {name} is due to be compared"
                if pull.changed_slices(table, sweep=False):
                    return f"the source {name} has new rows"
        except (UserError, Unavailable) as error:
            if not failure or failure["error"] != str(error):
                refuse(session, _origin(name), error)
    return None


def try_sources(session: Session) -> Iterator[tuple[str, str | None]]:
    """Each source, with what is wrong with it, if anything."""
    for name, source in pulled_sources(session.project.settings).items():
        try:
            Placement(session.project.settings).under(source)
            with open_table(source, _SENSOR_SECONDS):
                yield name, None
        except (UserError, Unavailable) as error:
            yield name, str(error)


def _origin(name: str, is_full_copy: bool = False) -> Origin:
    return Origin(f"source {name}", is_full_copy)


class _Pull:
    def __init__(self, session: Session, name: str, source: Source) -> None:
        self.session, self.name, self.source = session, name, source
        self.placement = Placement(session.project.settings).under(source)
        self.now, last = session.clock.now(), pulls.last_sweep(session.connection, name)
        agents = [(workspace, agent) for workspace, agent, _ in session.project.settings.agents()]
        self.digest = digest(source.model_dump(exclude={"sweep_hours", "url_env"}), agents)
        # Under other settings the same rows may read differently, so all of them are read again.
        self.starts_over = last is None or last["settings_digest"] != self.digest
        self.is_sweep_due = (
            last is None or self.starts_over or self.now - last["swept_at"] >= timedelta(hours=source.sweep_hours)
        )

    def changed_slices(self, table: SourceTable, sweep: bool) -> Checksums:
        connection, newest = self.session.connection, table.newest_slice(self.now)
        start = None if sweep else pulls.recent_start(connection, self.name, RECENT_SLICES, newest)
        pulled = {} if self.starts_over else pulls.checksums(connection, self.name, start)
        return {key: checksum for key, checksum in table.checksums(start).items() if pulled.get(key) != checksum}

    def run(self, sweep: bool, on_progress: Progress) -> LoadReport:
        connection, origin = self.session.connection, _origin(self.name, self.starts_over)
        sweep = sweep or self.is_sweep_due
        with open_table(self.source) as table:
            changed = self.changed_slices(table, sweep)
            report = LoadReport(origin.name)
            with connection.transaction():
                # An empty load still records that a source which had failed works again.
                if changed or loads.latest_failure(connection, origin.name):
                    rows = enumerate(map(json_record, table.rows(changed) if changed else ()), 1)
                    report = load(self.session, origin, read_records(rows, self.placement), self.placement, on_progress)
                    pulls.write_checksums(connection, self.name, changed)
                if sweep:
                    pulls.note_sweep(connection, self.name, self.digest, self.now)
        return report
