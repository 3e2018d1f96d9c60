"""Which workspace and agent a row belongs to, and which source says how to read it."""

from dataclasses import dataclass, replace
from pathlib import PurePath

from baremo.errors import UserError
from baremo.project import Settings
from baremo.readers.values import BadRow, composed
from baremo.sources import NO_MAPPING, Source
from baremo.text import digest


@dataclass(frozen=True)
class Placement:
    """The project's workspaces and agents, and the ones to assume where a row names none."""

    settings: Settings
    workspace: str | None = None
    agent: str | None = None
    source: Source = NO_MAPPING

    def check(self) -> None:
        try:
            if self.workspace or self.agent:
                self.workspace_of(None, None)
        except BadRow as fault:
            raise UserError(f"Cannot load: {fault}.") from None

    def under(self, source: Source) -> Placement:
        placement = replace(
            self, workspace=self.workspace or source.workspace, agent=self.agent or source.agent, source=source
        )
        placement.check()
        return placement

    def for_file(self, path: PurePath) -> Placement:
        """Under the first source whose pattern matches the end of the path."""
        name = PurePath(composed(str(path)).lower())
        for source in self.settings.sources.values():
            if source.files and name.match(composed(source.files).lower()):
                return self.under(source)
        return self

    @property
    def digest(self) -> str:
        """Changes when a file might be read differently."""
        sources = [source.model_dump() for source in self.settings.sources.values()]
        return digest(sources, [(workspace, agent) for workspace, agent, _ in self.settings.agents()])

    def workspace_of(self, workspace: str | None, agent: str | None) -> str:
        workspaces = self.settings.workspaces
        workspace, agent = workspace or self.workspace, agent or self.agent
        if workspace and workspace not in workspaces:
            raise BadRow(f"the project has no workspace {workspace!r}; it has {', '.join(workspaces)}")
        among = [workspace] if workspace else list(workspaces)
        owners = [name for name in among if agent is None or agent in workspaces[name].agents]
        if not owners:
            agents = ", ".join(name for owner in among for name in workspaces[owner].agents)
            raise BadRow(f"there is no agent {agent!r}; use one of {agents}, or add it to baremo.yaml")
        if len(owners) > 1:
            raise BadRow(f"it could belong to {' or '.join(owners)}; add `workspace` or give --workspace")
        return owners[0]

    def default_agent(self, workspace: str) -> str:
        agents = self.settings.workspaces[workspace].agents
        if self.agent is None and len(agents) > 1:
            raise BadRow(f"it could belong to {' or '.join(agents)}; add `agent` or give --agent")
        return self.agent or next(iter(agents))
