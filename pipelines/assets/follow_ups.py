"""What follows from grades: learnings and notifications."""

from dagster import AssetExecutionContext, Config, MaterializeResult, ResourceParam, asset
from pydantic import Field

from pipelines.assets.grades import GRADES
from pipelines.resources import Baremo
from services.notifying import deliver_due
from services.suggestions import merge_due


class Merging(Config):
    at_once: bool = Field(default=True, description="Merge now, however recent the last merge was.")


@asset(
    key_prefix="baremo_grading", deps=[GRADES["objectives"]], group_name="baremo_grading", kinds={"python", "postgres"}
)
def learnings(
    context: AssetExecutionContext, config: Merging, baremo: ResourceParam[Baremo]
) -> MaterializeResult[None]:
    """One row per suggestion for an agent's instructions, merged from the judge's recommendations."""
    baremo.observer.working("Merging learnings")
    with baremo.session() as session:
        merged = merge_due(session, config.at_once)
    faults = [f"{'/'.join(lane)}: {fault}" for lane, fault in merged.items() if fault]
    baremo.observer.merged(faults)
    if faults:  # A provider's error may repeat the prompt, and erasure does not reach Dagster's log.
        context.log.warning("Some learnings were not merged. `baremo check` tries the judge.")
    return MaterializeResult(metadata={"agents_merged": len(merged) - len(faults), "agents_delayed": len(faults)})


@asset(
    key_prefix="baremo_grading", deps=[GRADES["sentiment"]], group_name="baremo_grading", kinds={"python", "postgres"}
)
def notifications(context: AssetExecutionContext, baremo: ResourceParam[Baremo]) -> MaterializeResult[None]:
    """The outbox: one row per notification and destination. One that cannot be sent is tried again."""
    with baremo.session() as session:
        delivery = deliver_due(session)
    baremo.observer.notified(delivery)
    for error in delivery.errors:
        context.log.warning(error)
    return MaterializeResult(metadata={"sent": delivery.sent, "destinations_down": len(delivery.errors)})
