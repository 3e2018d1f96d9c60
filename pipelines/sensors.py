"""Sensors keep no cursor: Postgres holds all work state, so resetting one is harmless."""

from collections.abc import Callable

from dagster import (
    DagsterRunStatus,
    DefaultSensorStatus,
    Failure,
    ResourceParam,
    RunRequest,
    RunsFilter,
    SensorEvaluationContext,
    SkipReason,
    sensor,
)

from pipelines.jobs import UNATTENDED, pipeline
from pipelines.resources import Baremo
from services import pulling, triggers
from services.session import Session

# A run that was killed stays "started" for ever. After this long, only the warehouse's locks count.
_PATIENCE_SECONDS = 60


@sensor(job=pipeline, minimum_interval_seconds=5, default_status=DefaultSensorStatus.RUNNING)
def baremo_inbox(context: SensorEvaluationContext, baremo: ResourceParam[Baremo]) -> RunRequest | SkipReason:
    """Starts a run when a file in the project's inbox folder is new or has changed."""
    return _request(context, baremo, triggers.inbox_needs_run, "No new file is waiting in the inbox.")


@sensor(job=pipeline, minimum_interval_seconds=5, default_status=DefaultSensorStatus.RUNNING)
def baremo_inactivity(context: SensorEvaluationContext, baremo: ResourceParam[Baremo]) -> RunRequest | SkipReason:
    """Starts one run for all the conversations that have gone quiet, and for any other work that is due."""
    return _request(context, baremo, triggers.work_needs_run, "No work is waiting for a run.")


@sensor(job=pipeline, minimum_interval_seconds=30, default_status=DefaultSensorStatus.RUNNING)
def baremo_sources(context: SensorEvaluationContext, baremo: ResourceParam[Baremo]) -> RunRequest | SkipReason:
    """Starts a run when a Postgres source has rows that are new or have changed."""
    return _request(
        context, baremo, pulling.needs_run, "No source has anything new. `baremo status` shows any that fail."
    )


def _request(
    context: SensorEvaluationContext, baremo: Baremo, needs_run: Callable[[Session], str | None], idle: str
) -> RunRequest | SkipReason:
    try:
        with baremo.session() as session:
            cause = needs_run(session)
    except Failure as failure:
        return SkipReason(failure.description)
    if cause is None:
        return SkipReason(idle)
    for record in context.instance.get_run_records(RunsFilter(job_name=pipeline.name), limit=1):
        is_recent = (
            baremo.clock.now().timestamp() - (record.end_time or record.create_timestamp.timestamp())
            < _PATIENCE_SECONDS
        )
        if is_recent and record.dagster_run.status is not DagsterRunStatus.SUCCESS:
            return SkipReason("The last run is under way, or has only just failed.")
    return RunRequest(run_config=UNATTENDED, tags={"baremo/cause": cause})
