from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dagster import (
    AssetExecutionContext,
    AssetKey,
    AssetSpec,
    Config,
    MaterializeResult,
    ResourceParam,
    multi_asset,
)
from pydantic import Field

from baremo.readers.placement import Placement
from pipelines.assets.settings import AGENT_VERSIONS, WORKSPACES
from pipelines.resources import Baremo
from services.inbox import load_inbox
from services.loading import load_file
from services.pulling import pull_all

CONVERSATIONS = AssetKey(["baremo_raw", "conversations"])
MESSAGES = AssetKey(["baremo_raw", "messages"])


class Files(Config):
    files: list[str] = Field(default=[], description="Files to load besides those in the inbox.")
    workspace: str | None = Field(default=None, description="For their rows that name no workspace.")
    agent: str | None = Field(default=None, description="For their rows that name no agent.")
    format: str | None = Field(default=None, description="Only where a file's content is taken for another format.")
    sweep: bool = Field(
        default=True, description="Compare every row of the Postgres sources, and not only the recent ones."
    )


@multi_asset(
    name="baremo_transcripts",
    group_name="baremo_transcripts",
    specs=[
        AssetSpec(
            CONVERSATIONS,
            deps=[WORKSPACES, AGENT_VERSIONS],
            description="One row per conversation, from the inbox and the sources. A repeat changes nothing.",
            kinds={"python", "postgres"},
        ),
        AssetSpec(
            MESSAGES,
            deps=[CONVERSATIONS],
            description="One row per message, numbered within its conversation.",
            kinds={"python", "postgres"},
        ),
    ],
)
def transcripts(
    context: AssetExecutionContext, config: Files, baremo: ResourceParam[Baremo]
) -> Iterator[MaterializeResult[None]]:
    with baremo.session() as session:
        placement = Placement(session.project.settings, config.workspace, config.agent)
        progress = partial(baremo.observer.working, "Loading messages")
        progress()
        reports = [
            load_file(session, baremo.folder / Path(f), placement, config.format, progress) for f in config.files
        ]
        reports += load_inbox(session) + pull_all(session, config.sweep, progress)
    for report in reports:
        baremo.observer.loaded(report)
        (context.log.warning if report.went_wrong else context.log.info)(report.counts)
    yield MaterializeResult(
        asset_key=CONVERSATIONS,
        metadata={
            "files": len(reports),
            "new": sum(report.new_conversations for report in reports),
            "changed": sum(report.changed_conversations - report.new_conversations for report in reports),
        },
    )
    yield MaterializeResult(
        asset_key=MESSAGES,
        metadata={
            "new": sum(report.new_messages for report in reports),
            "edited": sum(report.edited_messages for report in reports),
            "rows_set_aside": sum(report.rejected for report in reports),
            "read_by_role": dict(sum((report.roles for report in reports), Counter[str]())),
        },
    )
