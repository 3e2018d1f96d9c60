from collections.abc import Iterator
from datetime import timedelta
from graphlib import TopologicalSorter

from dagster import (
    AssetCheckResult,
    AssetExecutionContext,
    Config,
    Failure,
    MaterializeResult,
    ResourceParam,
    multi_asset,
)
from pydantic import Field

from pipelines.assets.dbt_specs import UNIQUE_ID, dbt_specs
from pipelines.resources import Baremo
from resources.dbt import NodeResult
from services.marts import Refresh, refresh_marts
from services.session import Session
from services.shifts import Shift, marts_shift
from warehouse import duty
from warehouse.duty import Duty

_SPECS, _CHECK_SPECS = dbt_specs()


class Following(Config):
    seconds: int | None = Field(default=None, description="Stay this long for changes that keep coming.")
    defer: bool = Field(default=False, description="Do nothing if another run is staying for them.")


@multi_asset(name="baremo_marts", specs=_SPECS, check_specs=_CHECK_SPECS, can_subset=True)
def marts(
    context: AssetExecutionContext, config: Following, baremo: ResourceParam[Baremo]
) -> Iterator[MaterializeResult[None] | AssetCheckResult]:
    specs = {spec.key: spec for spec in context.assets_def.specs if spec.key in context.selected_asset_keys}
    checks = [spec for spec in context.assets_def.check_specs if spec.key in context.selected_asset_check_keys]
    # An aggregate is only as fresh as its subtotals, so whoever selects it means those too.
    parents = {dep.asset_key for spec in specs.values() for dep in spec.deps}
    keys = specs.keys() | {key for key in parents if key.path[-1].startswith("sub_")}
    only = None if len(keys) == len(_SPECS) else {key.path[-1] for key in keys} | {check.name for check in checks}
    baremo.observer.working("Building the marts")
    with baremo.session() as session:
        refreshes = _refresh(session, config, only)
    if not refreshes:
        return
    results = _added_up(refreshes)
    for key in TopologicalSorter({key: [dep.asset_key for dep in specs[key].deps] for key in specs}).static_order():
        if (spec := specs.get(key)) is None:
            continue
        result = results.get(spec.metadata[UNIQUE_ID])
        if result is None:
            yield MaterializeResult(asset_key=key, metadata={"rows_written": 0})
        elif result.succeeded:
            written = {"rows_written": result.rows or 0, "seconds": round(result.seconds, 2)}
            yield MaterializeResult(asset_key=key, metadata=written)
    for check in checks:
        result = results.get(check.metadata[UNIQUE_ID])
        yield AssetCheckResult(
            asset_key=check.asset_key,
            check_name=check.name,
            passed=result is None or result.succeeded,
            metadata={"rows_at_fault": result.rows or 0} if result else {"note": "No row has changed."},
        )
    if failures := refreshes[-1].failures:
        raise Failure("\n".join(f"{f.unique_id}: {f.message}" for f in failures if f.message != "skipped"))


def _refresh(session: Session, config: Following, only: set[str] | None) -> list[Refresh]:
    if config.defer and duty.is_taken(session.connection, Duty.MARTS):
        return []
    if config.seconds is None:
        return [refresh_marts(session.connection, only)]
    with duty.taking(session.connection, Duty.MARTS) as is_ours:
        return list(marts_shift(Shift(session, timedelta(seconds=config.seconds)))) if is_ours else []


def _added_up(refreshes: list[Refresh]) -> dict[str, NodeResult]:
    """Each node's last outcome, with the rows and seconds of all its builds."""
    totals: dict[str, NodeResult] = {}
    for result in (result for refresh in refreshes for result in refresh.results):
        if before := totals.get(result.unique_id):
            rows, seconds = (before.rows or 0) + (result.rows or 0), before.seconds + result.seconds
            result = result._replace(rows=rows, seconds=seconds)
        totals[result.unique_id] = result
    return totals
