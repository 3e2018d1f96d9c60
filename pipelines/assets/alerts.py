from dagster import AssetExecutionContext, AssetKey, MaterializeResult, ResourceParam, asset

from pipelines.resources import Baremo
from services.notifying import Delivery, deliver_due
from services.watching import queue_alerts


@asset(
    key_prefix="baremo_grading",
    deps=[AssetKey(["baremo_analytics", "agg_regressions"])],
    group_name="baremo_alerts",
    kinds={"python", "postgres"},
)
def alerts(context: AssetExecutionContext, baremo: ResourceParam[Baremo]) -> MaterializeResult[None]:
    """Notifications of a fall in results, a spent budget or an old backlog."""
    with baremo.session() as session:
        raised = queue_alerts(session)
        delivery = deliver_due(session) if raised else Delivery(0, [])
    baremo.observer.notified(delivery)
    for error in delivery.errors:
        context.log.warning(error)
    return MaterializeResult(metadata={"raised": raised, "sent": delivery.sent})
