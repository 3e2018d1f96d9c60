"""When a row that was rejected counts as mended, so that its conversation may be graded."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from baremo.merging import Excerpt, batches, identified, text_digest
from baremo.transcript import Conversation


class Loss(NamedTuple):
    """A rejected row, as it is stored."""

    id: int
    load_id: int
    file: str
    conversation_id: str
    message_id: str | None
    text_digest: str | None
    is_whole: bool
    is_accepted: bool
    content_digest: str  # Knows the same row when it is rejected again.


@dataclass
class Arrival:
    """What one load brought to one conversation."""

    excerpts: list[Excerpt]
    before: Conversation | None
    after: Conversation

    @cached_property
    def message_ids(self) -> set[str]:
        return {turn.message.id for turn in self.after.turns}

    @cached_property
    def known_ids(self) -> set[str]:
        return {turn.message.id for turn in self.before.turns} if self.before else set()

    @cached_property
    def brought_ids(self) -> set[str]:
        copies = (identified(m for excerpt in batch for m in excerpt.messages) for batch in batches(self.excerpts))
        return {message.id for messages in copies for message in messages}

    @cached_property
    def new_texts(self) -> set[str]:
        return {text_digest(turn.message.text) for turn in self.after.turns if turn.message.id not in self.known_ids}


def is_mended(loss: Loss, arrivals: list[Arrival], file: str, is_full_copy: bool) -> bool:
    """`arrivals` are those of the loss's conversation, or of each part of its thread."""
    if any(_brings_the_row(loss, arrival) for arrival in arrivals):
        return True
    if not (is_full_copy and arrivals):
        return False
    known = {message_id for arrival in arrivals for message_id in arrival.known_ids}
    brought = {message_id for arrival in arrivals for message_id in arrival.brought_ids}
    if file == loss.file:
        # The file was edited, unless it is another day's export under the same name, which repeats nothing.
        return not known or not known.isdisjoint(brought)
    # A corrected copy under another name: all that is stored, and more.
    return loss.message_id is None and bool(known) and known < brought


def _brings_the_row(loss: Loss, arrival: Arrival) -> bool:
    if loss.is_whole and arrival.message_ids != arrival.known_ids and any(e.is_whole for e in arrival.excerpts):
        return True
    if loss.message_id:
        return not arrival.brought_ids.isdisjoint((loss.message_id, f"{loss.message_id}#1"))
    return loss.text_digest in arrival.new_texts
