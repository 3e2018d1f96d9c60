from collections.abc import Iterator
from graphlib import TopologicalSorter

from dagster import AssetCheckResult, AssetExecutionContext, Failure, MaterializeResult, ResourceParam, multi_asset

from pipelines.assets.dbt_specs import UNIQUE_ID, dbt_specs
from pipelines.resources import Baremo
from resources.dbt import tables
from services.marts import refresh_marts

_SPECS, _CHECK_SPECS = dbt_specs()


@multi_asset(name="baremo_marts", specs=_SPECS, check_specs=_CHECK_SPECS, can_subset=True)
def marts(
    context: AssetExecutionContext, baremo: ResourceParam[Baremo]
) -> Iterator[MaterializeResult[None] | AssetCheckResult]:
    specs = {spec.key: spec for spec in context.assets_def.specs if spec.key in context.selected_asset_keys}
    checks = [spec for spec in context.assets_def.check_specs if spec.key in context.selected_asset_check_keys]
    names = {key.path[-1] for key in specs}
    baremo.observer.working("Building the marts")
    only = None if len(names) == len(tables()) else names | {check.name for check in checks}
    with baremo.session() as session:
        refresh = refresh_marts(session.connection, only)
    results = {result.unique_id: result for result in refresh.results}
    for key in TopologicalSorter(
        {spec.key: [dep.asset_key for dep in spec.deps] for spec in specs.values()}
    ).static_order():
        if (spec := specs.get(key)) is None:
            continue
        result = results.get(spec.metadata[UNIQUE_ID])
        if result is None or result.succeeded:
            written = (
                {"rows_written": result.rows or 0, "seconds": round(result.seconds, 2)}
                if result
                else {"rows_written": 0}
            )
            yield MaterializeResult(asset_key=spec.key, metadata=written)
    for check in checks:
        result = results.get(check.metadata[UNIQUE_ID])
        yield AssetCheckResult(
            asset_key=check.asset_key,
            check_name=check.name,
            passed=result is None or result.succeeded,
            metadata={"rows_at_fault": result.rows or 0} if result else {"note": "No row has changed."},
        )
    if refresh.failures:
        raise Failure("\n".join(f"{f.unique_id}: {f.message}" for f in refresh.failures if f.message != "skipped"))
