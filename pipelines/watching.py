"""Raises alerts between runs, since a pipeline that is stuck cannot report its own backlog."""

from dagster import (
    AssetSelection,
    DefaultScheduleStatus,
    Failure,
    ResourceParam,
    RunRequest,
    SkipReason,
    define_asset_job,
    schedule,
)

from pipelines.assets.alerts import alerts
from pipelines.resources import Baremo
from services.watching import untold

watch = define_asset_job("baremo_alerts", AssetSelection.assets(alerts), description="Sends the alerts that are owed.")


@schedule(
    job=watch, cron_schedule="5-59/15 * * * *", execution_timezone="UTC", default_status=DefaultScheduleStatus.RUNNING
)
def baremo_watch(baremo: ResourceParam[Baremo]) -> RunRequest | SkipReason:
    """Starts a run when there is a fall, a spent budget or an old backlog that someone has not heard of."""
    try:
        with baremo.session() as session:
            is_news = any(untold(session))
    except Failure as failure:
        return SkipReason(failure.description)
    return RunRequest() if is_news else SkipReason("There is nothing to tell.")
