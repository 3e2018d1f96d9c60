from collections.abc import Iterator

from dagster import AssetExecutionContext, AssetKey, AssetSpec, MaterializeResult, ResourceParam, multi_asset

from baremo.errors import UserError
from pipelines.resources import Baremo
from services import publishing

WORKSPACES = AssetKey(["baremo_raw", "workspaces"])
AGENT_VERSIONS = AssetKey(["baremo_grading", "agent_versions"])


@multi_asset(
    name="baremo_settings",
    group_name="baremo_settings",
    specs=[
        AssetSpec(
            WORKSPACES,
            description="One row per workspace: its timezone and budget.",
            kinds={"yaml", "postgres"},
        ),
        AssetSpec(
            AGENT_VERSIONS,
            description="One row per published version of an agent. A run publishes only an agent's first.",
            kinds={"yaml", "postgres"},
        ),
    ],
)
def settings(context: AssetExecutionContext, baremo: ResourceParam[Baremo]) -> Iterator[MaterializeResult[None]]:
    with baremo.session() as session:
        try:
            faults = publishing.publish_new_agents(session)[1]
        except UserError as error:  # Transcripts are still loaded, and wait for a version.
            faults = [str(error)]
        for fault in faults:
            context.log.warning(fault)
        drafts = ", ".join(map("/".join, publishing.unpublished_changes(session)))
        catalog = session.catalog()
    current = {"/".join(agent): versions[-1].number for agent, versions in catalog.versions.items()}
    yield MaterializeResult(asset_key=WORKSPACES, metadata={"dagster/row_count": len(catalog.zones)})
    yield MaterializeResult(
        asset_key=AGENT_VERSIONS, metadata={"current": current, "unpublished_changes": drafts or "none"}
    )
