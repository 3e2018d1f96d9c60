"""What stays of a grade whose transcript has expired, and what keeps erased messages from being loaded again."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from baremo.merging import CARRIED, Excerpt
from baremo.text import digest
from baremo.transcript import Conversation, Message

DELETED = "(deleted)"

# The keys of a result whose text is the project's or Baremo's own. Any other text goes, that of a later grader too.
_OWN_TEXT = {
    *("criterion", "objective", "revision", "type", "about", "outcome", "verdict", "reliability", "source"),
    *("sentiment", "frustration", "signs", "message_id", "message_ids", "worst_message_id", "problem"),
}


class Tombstone(NamedTuple):
    digest: str
    # The times of the messages that it covers. None is no limit.
    since: datetime | None = None
    until: datetime | None = None

    @property
    def is_total(self) -> bool:
        return self.since is None and self.until is None

    def covers(self, message: Message) -> bool:
        """One with no time of its own may be of any age, as may the history that a trace carries."""
        at = message.stated_at
        return at is None or message.id.startswith(CARRIED) or (self.since or at) <= at <= (self.until or at)


def mark(kind: Literal["conversation", "visitor", "row"], workspace: str, identity: str) -> str:
    return digest(kind, workspace, identity)


def covering(conversation: Conversation, since: datetime | None, until: datetime | None) -> list[Tombstone]:
    """A message dated in the future gets one of its own, so that the times before it stay open."""
    span = Tombstone(
        mark("conversation", conversation.workspace, conversation.thread_id or conversation.id), since, until
    )
    misdated = {turn.message.stated_at for turn in conversation.turns if not span.covers(turn.message)}
    return [span, *(Tombstone(span.digest, at, at) for at in misdated)]


def surviving(excerpts: list[Excerpt], tombstones: Sequence[Tombstone]) -> list[Excerpt]:
    """Without the messages that were erased, or any line that brings nothing else."""
    kept = []
    for excerpt in excerpts:
        messages = [m for m in excerpt.messages if not any(stone.covers(m) for stone in tombstones)]
        marker = Message("", "system", stated_at=excerpt.ends_at)
        if messages or not (excerpt.messages or any(stone.covers(marker) for stone in tombstones)):
            kept.append(replace(excerpt, messages=messages))
    return kept


def without_words(result: Any, key: str = "") -> Any:
    """A result's numbers and verdicts, without its quotes or prose."""
    if isinstance(result, dict):
        return {name: without_words(item, name) for name, item in result.items()}
    if isinstance(result, list):
        return [without_words(item, key) for item in result if not isinstance(item, str) or key in _OWN_TEXT]
    return DELETED if isinstance(result, str) and key not in _OWN_TEXT else result
