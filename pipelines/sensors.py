"""Sensors keep no cursor: Postgres holds all work state, so resetting one is harmless."""

from collections.abc import Callable
from functools import partial

from dagster import (
    DagsterRun,
    DagsterRunStatus,
    DefaultSensorStatus,
    Failure,
    ResourceParam,
    RunConfig,
    RunRequest,
    RunsFilter,
    SensorEvaluationContext,
    SkipReason,
    sensor,
)

from pipelines.assets.grades import ON_DUTY
from pipelines.jobs import FOLLOWING, UNATTENDED, pipeline, refresh
from pipelines.resources import Baremo
from services import pulling, triggers
from services.session import Session

Answer = RunRequest | SkipReason

# A run that was killed may still show as started. After this long, only the warehouse's locks count.
_PATIENCE_SECONDS = 60


@sensor(job=pipeline, minimum_interval_seconds=5, default_status=DefaultSensorStatus.RUNNING)
def baremo_inbox(context: SensorEvaluationContext, baremo: ResourceParam[Baremo]) -> Answer:
    """Starts a run when a file in the project's inbox folder is new or has changed."""
    return request(context, baremo, triggers.inbox_needs_run, "No new file is waiting in the inbox.")


@sensor(job=pipeline, minimum_interval_seconds=5, default_status=DefaultSensorStatus.RUNNING)
def baremo_inactivity(context: SensorEvaluationContext, baremo: ResourceParam[Baremo]) -> Answer:
    """Starts one run for all the conversations that have gone quiet, and for any other work that is due."""
    return request(context, baremo, triggers.work_needs_run, "No work is waiting for a run.")


@sensor(job=pipeline, minimum_interval_seconds=30, default_status=DefaultSensorStatus.RUNNING)
def baremo_sources(context: SensorEvaluationContext, baremo: ResourceParam[Baremo]) -> Answer:
    """Starts a run when a Postgres source has rows that are new or have changed."""
    idle = "No source has anything new. `baremo status` shows any that fail."
    return request(context, baremo, pulling.needs_run, idle)


@sensor(job=refresh, minimum_interval_seconds=5, default_status=DefaultSensorStatus.RUNNING)
def baremo_changes(context: SensorEvaluationContext, baremo: ResourceParam[Baremo]) -> Answer:
    """Starts a run that keeps the marts up to date for as long as conversations and grades keep changing."""
    grading = _recent_run(context, baremo, pipeline.name)
    needs_run = partial(triggers.marts_need_run, is_grading_near=grading is not None and _is_starting(grading))
    return request(context, baremo, needs_run, "The marts are up to date, or being refreshed.", refresh.name, FOLLOWING)


def request(
    context: SensorEvaluationContext,
    baremo: Baremo,
    needs_run: Callable[[Session], str | None],
    idle: str,
    job_name: str = pipeline.name,
    config: RunConfig = UNATTENDED,
) -> Answer:
    try:
        with baremo.session() as session:
            cause = needs_run(session)
    except Failure as failure:
        return SkipReason(failure.description)
    if cause is None:
        return SkipReason(idle)
    last = _recent_run(context, baremo, job_name)
    if last and (_is_starting(last) or last.status in (DagsterRunStatus.FAILURE, DagsterRunStatus.CANCELED)):
        return SkipReason("The last run is under way, or has only just failed.")
    return RunRequest(run_config=config, tags={"baremo/cause": cause})


def _recent_run(context: SensorEvaluationContext, baremo: Baremo, job_name: str) -> DagsterRun | None:
    for record in context.instance.get_run_records(RunsFilter(job_name=job_name), limit=1):
        age = baremo.clock.now().timestamp() - (record.end_time or record.create_timestamp.timestamp())
        # However long it has been queued, it will do the work. Another would only queue behind it.
        if age < _PATIENCE_SECONDS or record.dagster_run.status is DagsterRunStatus.QUEUED:
            return record.dagster_run
    return None


def _is_starting(run: DagsterRun) -> bool:
    return not run.is_finished and ON_DUTY not in run.tags
