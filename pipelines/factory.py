from dagster import Definitions, in_process_executor

from pipelines.assets.trials import trials
from pipelines.checks import data_checks
from pipelines.dead_runs import watched
from pipelines.jobs import ASSETS, pipeline, quality_today, refresh, trial
from pipelines.resources import Baremo
from pipelines.schedules import baremo_daily_retention, baremo_nightly_quality, retention
from pipelines.sensors import baremo_changes, baremo_inactivity, baremo_inbox, baremo_sources
from pipelines.watching import baremo_watch, watch
from resources import broker


def build_definitions(baremo: Baremo) -> Definitions:
    definitions = Definitions(
        assets=[*ASSETS, trials],
        asset_checks=[data_checks],
        jobs=[pipeline, refresh, quality_today, retention, trial, watch],
        schedules=[baremo_nightly_quality, baremo_daily_retention, baremo_watch],
        sensors=[baremo_inbox, baremo_sources, baremo_inactivity, baremo_changes],
        resources={"baremo": watched(baremo)},
        # The steps follow one another, so a process for each would only add its start-up.
        executor=in_process_executor,
    )
    if not broker.is_set():
        return definitions
    from pipelines.workers import worker_definitions

    return Definitions.merge(definitions, worker_definitions())
