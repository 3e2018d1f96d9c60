from dagster import AssetSelection, RunConfig, define_asset_job

from pipelines.assets.alerts import alerts
from pipelines.assets.follow_ups import Merging, learnings, notifications
from pipelines.assets.grades import Staying, grades
from pipelines.assets.marts import Following, marts
from pipelines.assets.sampling import Sampling, quality_draws
from pipelines.assets.settings import settings
from pipelines.assets.transcripts import Files, transcripts
from pipelines.assets.trials import trials

ASSETS = [settings, transcripts, quality_draws, grades, learnings, notifications, marts, alerts]

pipeline = define_asset_job(
    "baremo_pipeline",
    AssetSelection.assets(*ASSETS),
    description="Loads the inbox and the sources, grades all that is due, checks the new rows and refreshes the marts.",
)

refresh = define_asset_job(
    "baremo_refresh",
    AssetSelection.assets(marts, alerts),
    description="Refreshes the marts, and raises the alerts that they show.",
)

quality_today = define_asset_job(
    "baremo_quality_today",
    AssetSelection.assets(*ASSETS),
    config=RunConfig({"baremo_grading__quality_draws": Sampling(today=True)}),
    description="Grades a sample of today's conversations, at most three times a day for each agent.",
)

trial = define_asset_job(
    "baremo_trial",
    AssetSelection.assets(trials, marts),
    description="Runs a trial's unfinished tasks, and refreshes the marts. It runs only on request.",
)

# For runs that no one asked for, which may follow one another all day.
_SHIFT_SECONDS = 600
UNATTENDED = RunConfig(
    {
        "baremo_transcripts": Files(sweep=False),
        "baremo_grades": Staying(seconds=_SHIFT_SECONDS),
        "baremo_grading__learnings": Merging(at_once=False),
        "baremo_marts": Following(defer=True),
    }
)
FOLLOWING = RunConfig({"baremo_marts": Following(seconds=_SHIFT_SECONDS)})
