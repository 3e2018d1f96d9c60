from collections.abc import Iterator, Mapping
from graphlib import TopologicalSorter
from typing import Any

from dagster import AssetCheckResult, AssetExecutionContext, Failure, MaterializeResult, ResourceParam
from dagster_dbt import DagsterDbtTranslator, dbt_assets

from pipelines.resources import Baremo
from resources.dbt import manifest_path, mart_names
from services.marts import refresh_marts

_UNIQUE_ID = "dagster_dbt/unique_id"


class _Translator(DagsterDbtTranslator):
    def get_asset_key(self, dbt_resource_props: Mapping[str, Any]) -> Any:
        key = super().get_asset_key(dbt_resource_props)
        return key if dbt_resource_props["resource_type"] == "source" else key.with_prefix("baremo_analytics")

    def get_group_name(self, dbt_resource_props: Mapping[str, Any]) -> str:
        return "baremo_marts"

    def get_description(self, dbt_resource_props: Mapping[str, Any]) -> str:
        return str(dbt_resource_props["description"])


@dbt_assets(name="baremo_marts", manifest=manifest_path(), dagster_dbt_translator=_Translator())
def marts(
    context: AssetExecutionContext, baremo: ResourceParam[Baremo]
) -> Iterator[MaterializeResult[None] | AssetCheckResult]:
    specs = {spec.key: spec for spec in context.assets_def.specs if spec.key in context.selected_asset_keys}
    checks = [spec for spec in context.assets_def.check_specs if spec.key in context.selected_asset_check_keys]
    names = {key.path[-1] for key in specs}
    baremo.observer.working("Building the marts")
    with baremo.session() as session:
        refresh = refresh_marts(session.connection, None if names == mart_names() else names | {c.name for c in checks})
    results = {result.unique_id: result for result in refresh.results}
    for key in TopologicalSorter(
        {spec.key: [dep.asset_key for dep in spec.deps] for spec in specs.values()}
    ).static_order():
        if (spec := specs.get(key)) is None:
            continue
        result = results.get(spec.metadata[_UNIQUE_ID])
        if result is None or result.succeeded:
            written = (
                {"rows_written": result.rows or 0, "seconds": round(result.seconds, 2)}
                if result
                else {"rows_written": 0}
            )
            yield MaterializeResult(asset_key=spec.key, metadata=written)
    for check in checks:
        result = results.get(check.metadata[_UNIQUE_ID])
        yield AssetCheckResult(
            asset_key=check.asset_key,
            check_name=check.name,
            passed=result is None or result.succeeded,
            metadata={"rows_at_fault": result.rows or 0} if result else {"note": "No row has changed."},
        )
    if refresh.failures:
        raise Failure("\n".join(f"{f.unique_id}: {f.message}" for f in refresh.failures if f.message != "skipped"))
