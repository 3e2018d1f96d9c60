"""Published versions of an agent, and which of them applies to a conversation."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from baremo.project import AgentSettings, Waits
from baremo.transcript import Conversation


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
    waits: Waits

    def current(self, workspace: str, agent: str) -> Version | None:
        versions = self.versions.get((workspace, agent))
        return versions[-1] if versions else None


def version_at_start(versions: list[Version], conversation: Conversation) -> Version:
    if conversation.times_estimated or conversation.started_at < versions[0].published_at:
        return versions[(conversation.loaded_version or 1) - 1]
    return next(v for v in reversed(versions) if v.published_at <= conversation.started_at)


def faults(agent: AgentSettings) -> list[str]:
    """What stops an agent from being published."""
    if not agent.evaluation.enabled:
        return []
    items = [(criterion.name, criterion.instructions) for criterion in agent.evaluation.criteria]
    return _list_faults("criterion", items, "name", "instructions")


def _list_faults(noun: str, items: list[tuple[str, str]], label_key: str, body_key: str) -> list[str]:
    found = []
    for position, (label, body) in enumerate(items, 1):
        if missing := [f"`{key}`" for key, value in ((label_key, label), (body_key, body)) if not value]:
            known_as = f'"{label}"' if label else f"number {position}"
            found.append(f"{noun} {known_as} is incomplete: give it {' and '.join(missing)}")
    repeats = Counter(label.casefold() for label, _ in items if label)
    found += [f'more than one {noun} is called "{label}": rename one' for label, n in repeats.items() if n > 1]
    return found
