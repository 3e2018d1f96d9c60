"""When a row that was rejected counts as mended, so that its conversation may be graded."""

from collections import defaultdict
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
    is_change: bool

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


class Settlement(NamedTuple):
    gone: set[int]  # The losses that are mended, or that this load has found again.
    accepted_again: set[int]  # This load's, whose like had been given up.
    affected: set[str]  # The source's ids of the conversations to plan again.


def settlement(losses: list[Loss], arrivals: list[Arrival], load_id: int, file: str, is_full_copy: bool) -> Settlement:
    """What a load does to the losses of the conversations that it touched, its own included."""
    by_id = defaultdict(list)
    for arrival in arrivals:
        by_id[arrival.after.thread_id or arrival.after.id].append(arrival)
    earlier = [loss for loss in losses if loss.load_id != load_id]
    repeated = {loss.content_digest for loss in losses if loss.load_id == load_id}
    given_up = {loss.content_digest for loss in earlier if loss.is_accepted}
    accepted_again = {loss.id for loss in losses if loss.load_id == load_id and loss.content_digest in given_up}
    gone = {
        loss.id
        for loss in earlier
        if loss.content_digest in repeated or _is_mended(loss, by_id[loss.conversation_id], file, is_full_copy)
    }
    settled = gone | accepted_again
    held_before = {loss.conversation_id for loss in earlier if not loss.is_accepted}
    held = {loss.conversation_id for loss in losses if not loss.is_accepted and loss.id not in settled}
    changed = {source_id for source_id, own in by_id.items() if any(arrival.is_change for arrival in own)}
    return Settlement(gone, accepted_again, (held ^ held_before) | (held & changed))


def _is_mended(loss: Loss, arrivals: list[Arrival], file: str, is_full_copy: bool) -> bool:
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
