from dagster import AssetKey, Config, MaterializeResult, ResourceParam, asset
from pydantic import Field

from pipelines.assets.transcripts import MESSAGES
from pipelines.resources import Baremo
from services import sampling
from services.retention import enforce_retention

QUALITY_DRAWS = AssetKey(["baremo_grading", "quality_draws"])


class Sampling(Config):
    today: bool = Field(default=False, description="Also sample today's conversations. Allowed three times a day.")
    workspace: str | None = Field(default=None, description="Sample today only in this workspace.")
    agent: str | None = Field(default=None, description="Sample today only for this agent.")


@asset(key=QUALITY_DRAWS, deps=[MESSAGES], group_name="baremo_grading", kinds={"python", "postgres"})
def quality_draws(config: Sampling, baremo: ResourceParam[Baremo]) -> MaterializeResult[None]:
    """One row per draw of a quality sample: each night that is due, and today on request."""
    with baremo.session() as session:
        expired = enforce_retention(session)  # Here too, so that `baremo run` from cron is enough.
        draws = sampling.draw_nights(session)
        if config.today:
            draws += sampling.draw_today(session, config.workspace, config.agent)
    baremo.observer.sampled(draws)
    return MaterializeResult(
        metadata={"draws": len(draws), "sampled": sum(draw.sampled for draw in draws), "expired": expired}
    )
