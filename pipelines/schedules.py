"""Schedules tick in UTC and work out each workspace's local day, so a new workspace needs no reload."""

from dagster import (
    DefaultScheduleStatus,
    Failure,
    OpExecutionContext,
    ResourceParam,
    RunRequest,
    ScheduleDefinition,
    SkipReason,
    job,
    op,
    schedule,
)

from pipelines.history import prune_runs
from pipelines.jobs import UNATTENDED, pipeline
from pipelines.resources import Baremo
from services.marts import refresh_marts
from services.retention import enforce_retention
from services.sampling import nights_due


# Every quarter of an hour, since some timezones are offset by 30 or 45 minutes.
@schedule(
    job=pipeline, cron_schedule="*/15 * * * *", execution_timezone="UTC", default_status=DefaultScheduleStatus.RUNNING
)
def baremo_nightly_quality(baremo: ResourceParam[Baremo]) -> RunRequest | SkipReason:
    """Starts a run when it is the small hours in some workspace, or when a night was missed."""
    try:
        with baremo.session() as session:
            due = nights_due(session)
    except Failure as failure:
        return SkipReason(failure.description)
    return (
        RunRequest(run_config=UNATTENDED, tags={"baremo/cause": "a night is due"})
        if due
        else SkipReason("No night is due.")
    )


@op
def baremo_delete_expired(baremo: ResourceParam[Baremo]) -> None:
    with baremo.session() as session:
        enforce_retention(session)
        if failures := refresh_marts(session.connection).failures:
            raise Failure(failures[0].message)


@op
def baremo_prune_runs(context: OpExecutionContext, baremo: ResourceParam[Baremo]) -> None:
    with baremo.session() as session:
        prune_runs(context.instance, session, keep=context.run.run_id)


@job(name="baremo_retention")
def retention() -> None:
    """Deletes what has been kept for as long as the project allows, in the marts too."""
    baremo_delete_expired()
    baremo_prune_runs()


baremo_daily_retention = ScheduleDefinition(
    name="baremo_daily_retention",
    job=retention,
    cron_schedule="20 4 * * *",
    execution_timezone="UTC",
    default_status=DefaultScheduleStatus.RUNNING,
)
