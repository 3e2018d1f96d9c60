"""Workspaces and the published versions of their agents."""

from collections import defaultdict
from zoneinfo import ZoneInfo

from psycopg.types.json import Jsonb

from baremo.project import AgentSettings, Settings, Workspace
from baremo.versions import Catalog, Version
from warehouse.connection import Connection, Row, rows, value


def read_workspaces(connection: Connection) -> dict[str, Row]:
    return {row["name"]: row for row in rows(connection, "select * from baremo_raw.workspaces order by name")}


def knows_timezone(connection: Connection, name: str) -> bool:
    return bool(value(connection, "select 1 from pg_timezone_names where name = %s", [name]))


def write_workspace(connection: Connection, name: str, workspace: Workspace, settings_digest: str) -> None:
    connection.execute(
        """
        insert into baremo_raw.workspaces as known values (%s, %s, %s, %s, %s)
        on conflict (name) do update set timezone = excluded.timezone, daily_usd = excluded.daily_usd,
            monthly_usd = excluded.monthly_usd, settings_digest = excluded.settings_digest,
            former_timezones = array_remove(known.former_timezones || known.timezone, excluded.timezone)
        """,
        [name, workspace.timezone, workspace.budget.daily_usd, workspace.budget.monthly_usd, settings_digest],
    )


def count_versions(connection: Connection) -> int:
    return int(value(connection, "select count(*) from baremo_grading.agent_versions"))


def read_catalog(connection: Connection, project: Settings) -> Catalog:
    versions: dict[tuple[str, str], list[Version]] = defaultdict(list)
    for row in rows(connection, "select * from baremo_grading.agent_versions order by workspace, agent, version"):
        settings = AgentSettings.model_validate(row["settings"])
        versions[row["workspace"], row["agent"]].append(
            Version(
                row["version"],
                row["published_at"],
                settings,
                row["instructions"],
                row["reference_texts"],
                row["draft_digest"],
            )
        )
    every_zone = {
        name: [ZoneInfo(zone) for zone in (*row["former_timezones"], row["timezone"])]
        for name, row in read_workspaces(connection).items()
    }
    return Catalog(dict(versions), {name: zones[-1] for name, zones in every_zone.items()}, project, every_zone)


def write_version(connection: Connection, workspace: str, agent: str, version: Version) -> None:
    connection.execute(
        "insert into baremo_grading.agent_versions values (%s, %s, %s, %s, %s, %s, %s, %s)",
        [
            workspace,
            agent,
            version.number,
            version.published_at,
            Jsonb(version.settings.model_dump(mode="json", exclude_unset=True)),
            version.instructions,
            Jsonb(version.references),
            version.draft_digest,
        ],
    )
