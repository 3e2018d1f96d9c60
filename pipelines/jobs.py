from dagster import AssetSelection, define_asset_job

from pipelines.assets.grades import grades
from pipelines.assets.marts import marts
from pipelines.assets.settings import settings
from pipelines.assets.transcripts import transcripts

ASSETS = [settings, transcripts, grades, marts]

pipeline = define_asset_job(
    "baremo_pipeline",
    AssetSelection.assets(*ASSETS),
    description="Loads the inbox, grades all that is due, checks the new rows and refreshes the marts.",
)
