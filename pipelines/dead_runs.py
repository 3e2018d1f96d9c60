"""Fails the runs whose process has gone. Dagster would leave each "started" for a day, in a slot of its queue."""

import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from dagster import (
    DagsterInstance,
    DagsterRun,
    DagsterRunStatus,
    InitResourceContext,
    ResourceDefinition,
    RunsFilter,
    resource,
)

from baremo.errors import Unavailable, UserError
from pipelines.resources import Baremo
from resources.database import open_warehouse
from warehouse.connection import Connection, Lock, column, holders, share_until_closed

# A run logs an event just before it takes its lock, and just before it lets go.
QUIET_SECONDS = 10
# The tag for a job whose steps run in other processes.
UNWATCHED = "baremo/unwatched"


def watched(baremo: Baremo) -> ResourceDefinition:
    """The `baremo` resource. The process of a run holds a lock for as long as it has this."""

    @resource(description="The Baremo project and its warehouse.")
    def baremo_project(context: InitResourceContext) -> Iterator[Baremo]:
        with ExitStack() as stack:
            if context.run:  # Sensors and schedules have none.
                with suppress(UserError, Unavailable):  # The first step reports it.
                    connection = open_warehouse(baremo.folder)
                    stack.callback(connection.close)
                    share_until_closed(connection, Lock.RUN, _key(context.run))
            yield baremo

    return baremo_project


def fail_dead_runs(instance: DagsterInstance, connection: Connection) -> None:
    """Their work needs no rescue: the next run takes it over."""
    started = instance.get_runs(RunsFilter(statuses=[DagsterRunStatus.STARTED]))
    alive = column(connection, holders(Lock.RUN))
    for run in started:
        if _is_watched(run) and _key(run) not in alive and _is_quiet(instance, run):
            instance.report_run_failed(run, "Its process was killed, or lost Postgres. The next run carries on.")


def _is_watched(run: DagsterRun) -> bool:
    """The instance may be shared. And under another executor, no process holds the lock between two steps."""
    names = [key.path[0] for key in run.asset_selection or ()] or [run.job_name]
    return all(name.startswith("baremo_") for name in names) and UNWATCHED not in run.tags


def _is_quiet(instance: DagsterInstance, run: DagsterRun) -> bool:
    latest = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return all(time.time() - record.timestamp >= QUIET_SECONDS for record in latest)


def _key(run: DagsterRun) -> int:
    return zlib.crc32(run.run_id.encode()) >> 1
