"""The asset and check specs that dagster-dbt makes of the dbt project.

They are cached beside the manifest. Importing dagster-dbt imports dbt, which would add seconds to every
run and every reload, most of which build no mart.
"""

import json
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dagster import AssetCheckSpec, AssetKey, AssetSpec, TableColumn, TableSchema
from filelock import FileLock

from baremo.text import digest
from resources.dbt import manifest_path

UNIQUE_ID = "dagster_dbt/unique_id"
_COLUMNS = "dagster/column_schema"
_UNLISTED = TableSchema([])


def dbt_specs() -> tuple[list[AssetSpec], list[AssetCheckSpec]]:
    manifest = manifest_path()
    cached = manifest.with_name(f"specs-{digest(Path(__file__).read_bytes(), version('dagster-dbt'))}.json")
    with FileLock(manifest.with_name("specs.lock")):
        if not cached.exists():
            cached.with_suffix(".new").write_text(json.dumps(_translate(manifest)))
            cached.with_suffix(".new").rename(cached)
    models, tests = json.loads(cached.read_text())
    for model in models:
        model["metadata"][_COLUMNS] = TableSchema([TableColumn(*column) for column in model["metadata"][_COLUMNS]])
    return (
        [AssetSpec(**model, kinds={"dbt", "postgres"}, group_name="baremo_marts", skippable=True) for model in models],
        [AssetCheckSpec(**test) for test in tests],
    )


def _translate(manifest: Path) -> tuple[list[Any], list[Any]]:
    from dagster_dbt import DagsterDbtTranslator, dbt_assets

    class Translator(DagsterDbtTranslator):
        def get_asset_key(self, dbt_resource_props: Mapping[str, Any]) -> AssetKey:
            key = super().get_asset_key(dbt_resource_props)
            is_source = dbt_resource_props["resource_type"] == "source"
            return key if is_source else AssetKey([dbt_resource_props["schema"], dbt_resource_props["name"]])

        def get_description(self, dbt_resource_props: Mapping[str, Any]) -> str:
            return str(dbt_resource_props["description"])

    @dbt_assets(manifest=manifest, dagster_dbt_translator=Translator())
    def translated() -> Iterator[Any]:
        yield from ()  # Only its specs are used.

    models = [
        {
            "key": spec.key.path,
            "deps": [dep.asset_key.path for dep in spec.deps],
            "description": spec.description,
            "code_version": spec.code_version,
            "metadata": {
                UNIQUE_ID: spec.metadata[UNIQUE_ID],
                _COLUMNS: [(c.name, c.type, c.description) for c in spec.metadata.get(_COLUMNS, _UNLISTED).columns],
            },
        }
        for spec in translated.specs
    ]
    tests = [
        {"name": spec.name, "asset": spec.asset_key.path, "metadata": spec.metadata} for spec in translated.check_specs
    ]
    return models, tests
