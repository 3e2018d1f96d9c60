"""What a grader tells the engine: when work is due, what the judge sees and how its answer is scored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple, Protocol
from zoneinfo import ZoneInfo

from baremo.calls import Json
from baremo.project import Masking, Waits
from baremo.transcript import Conversation, Turn, Upload
from baremo.versions import Version
from baremo.work import Work

# There is work for each conversation, for each agent that wrote in one, or only where it is asked for.
Scope = Literal["conversation", "agent", "request"]


@dataclass(frozen=True)
class Case:
    """One conversation before one grader."""

    conversation: Conversation
    work: Work
    versions: list[Version]
    version: Version  # The one that applies.
    waits: Waits
    zone: ZoneInfo
    previous: Json | None = None  # The current result, where the judge need not repeat what it holds.
    masking: Masking = field(default_factory=Masking)
    uploads: Mapping[str, Upload] | None = None  # By message id, once the files have been read.

    @property
    def turns_without_own_prompt(self) -> Sequence[Turn]:
        """An instructions file stands in for the system messages that open the transcript.

        Those are the instructions of the conversation's own agent, so they are left out for any other.
        """
        turns = self.conversation.turns
        if self.version.instructions is None and self.work.agent == self.conversation.agent:
            return turns
        return turns[next((i for i, turn in enumerate(turns) if turn.message.role != "system"), 0) :]


class Skip(NamedTuple):
    reason: str


class Due(NamedTuple):
    at: datetime | None  # None once no further grade is allowed.
    # A grade is owed when this digest differs from that of the last one. A first load has no need of it.
    trigger: Callable[[], str]


@dataclass(frozen=True)
class Brief:
    """What the judge is to read, and the items it is to rule on."""

    turns: Sequence[Turn]
    items: tuple[str, ...]
    settled: Json = field(default_factory=dict)  # Results that need no judge, by item.
    items_per_call: int | None = None  # The judge's `criteria_per_call` by default.
    focus: dict[str, int] = field(default_factory=dict)  # Where items are messages, each one's number.
    terms: Any = None  # Whatever else shapes the result, besides the rubric and the content.
    unread_files: int = 0  # These must be read, and the case briefed again, before the judge is asked.


@dataclass(frozen=True)
class Question:
    system: str
    schema: Json
    answer_tokens: int  # Room for a full answer. A typical one takes under half of it.


class Result(NamedTuple):
    score: float | None
    details: Json


class Grader(Protocol):
    SCOPE: Scope

    def is_on(self, version: Version) -> bool: ...

    def version_for(self, versions: list[Version], conversation: Conversation) -> Version: ...

    def content(self, case: Case) -> str:
        """A digest of what would be read. A grade of other content is stale."""

    def plan(self, case: Case) -> Skip | Due: ...

    def rubric_digest(self, version: Version) -> str:
        """Changes when a version would be graded differently."""

    def brief(self, case: Case) -> Brief: ...

    def question(self, version: Version, items: tuple[str, ...], is_last: bool) -> Question: ...

    def note(self, case: Case, items: tuple[str, ...], results: Json, is_last: bool) -> str:
        """What follows the transcript in the prompt."""

    def read(self, case: Case, items: tuple[str, ...], answer: Json, shown: Mapping[int, Turn], is_last: bool) -> Json:
        """Checked results, by item. Raises InvalidAnswer."""

    def conclude(self, case: Case, results: Json) -> Result: ...
