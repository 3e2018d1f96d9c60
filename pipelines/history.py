"""Keeps Dagster's history from growing for ever. Sensors can start a run a minute for years."""

from datetime import timedelta

from dagster import DagsterInstance, RunsFilter

from services.session import Session
from warehouse import dagster_storage

KEEP_RUNS = timedelta(days=14)
# The instance may be shared, and a trial or a sample of today is only ever run by a person.
_ROUTINE_JOBS = ("baremo_pipeline", "baremo_refresh", "baremo_workers", "baremo_alerts", "baremo_retention")


def prune_runs(instance: DagsterInstance, session: Session, keep: str, limit: int | None = None) -> None:
    oldest = session.clock.now() - KEEP_RUNS
    for name in _ROUTINE_JOBS:
        for run_id in set(instance.get_run_ids(RunsFilter(job_name=name, created_before=oldest), limit=limit)) - {keep}:
            instance.delete_run(run_id)
    dagster_storage.prune_checks(session.connection, oldest)
