"""Published versions of an agent, and which of them applies to a conversation."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from baremo.errors import UserError
from baremo.project import AgentSettings, Settings, Waits
from baremo.transcript import Conversation

QUALITY_NEEDS_TOOLS = (
    "quality checks the agent's claims against its tool results, so it needs transcripts that record them: "
    "if these do, write `tool_calling: true`"
)


@dataclass(frozen=True, eq=False)  # Compared by identity, so that prompts can be cached by version.
class Version:
    number: int
    published_at: datetime
    settings: AgentSettings
    instructions: str | None = None
    references: dict[str, str] = field(default_factory=dict)  # Extracted text, by file name or link.
    draft_digest: str = ""


@dataclass(frozen=True)
class Catalog:
    """Everything besides a transcript that decides how it is graded."""

    versions: dict[tuple[str, str], list[Version]]  # By workspace and agent, oldest first.
    zones: dict[str, ZoneInfo]
    settings: Settings
    every_zone: dict[str, list[ZoneInfo]] = field(default_factory=dict)  # That each has had, the present one last.

    @property
    def waits(self) -> Waits:
        return self.settings.waits

    def matching(self, workspace: str | None, agent: str | None) -> list[tuple[str, str]]:
        """The published agents that a command's --workspace and --agent select."""
        found = [key for key in self.versions if workspace in (None, key[0]) and agent in (None, key[1])]
        if not found and (workspace or agent):
            known = ", ".join(map("/".join, self.versions)) or "none yet"
            raise UserError(f"No published agent matches that workspace and agent. Published agents: {known}.")
        return found

    def current(self, workspace: str, agent: str) -> Version | None:
        versions = self.versions.get((workspace, agent))
        return versions[-1] if versions else None


def version_at_start(versions: list[Version], conversation: Conversation) -> Version:
    if conversation.times_estimated or conversation.started_at < versions[0].published_at:
        return versions[(conversation.loaded_version or 1) - 1]
    return next(v for v in reversed(versions) if v.published_at <= conversation.started_at)


def faults(agent: AgentSettings) -> list[str]:
    """What stops an agent from being published."""
    found = []
    if agent.evaluation.enabled:
        criteria = [(criterion.name, criterion.instructions) for criterion in agent.evaluation.criteria]
        found += _list_faults("criterion", criteria, "name", "instructions")
    if agent.objectives.enabled:
        objectives = [(objective.title, objective.description) for objective in agent.objectives.items]
        found += _list_faults("objective", objectives, "title", "description")
    quality = agent.quality
    if quality.enabled and (quality.daily or "enabled" in quality.model_fields_set) and not agent.tool_calling:
        found.append(QUALITY_NEEDS_TOOLS)
    return found


def _list_faults(noun: str, items: list[tuple[str, str]], label_key: str, body_key: str) -> list[str]:
    found = []
    for position, (label, body) in enumerate(items, 1):
        if missing := [f"`{key}`" for key, value in ((label_key, label), (body_key, body)) if not value]:
            known_as = f'"{label}"' if label else f"number {position}"
            found.append(f"{noun} {known_as} is incomplete: give it {' and '.join(missing)}")
    repeats = Counter(label.casefold() for label, _ in items if label)
    found += [f'more than one {noun} is called "{label}": rename one' for label, n in repeats.items() if n > 1]
    return found
