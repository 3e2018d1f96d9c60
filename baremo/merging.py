"""How newly read messages join a conversation: repeats, edits, late arrivals and missing times."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

import msgspec

from baremo.text import digest
from baremo.transcript import Conversation, Details, Message, Turn


class Excerpt(msgspec.Struct, array_like=True):
    """What one line of a file says about one conversation."""

    line: int
    workspace: str
    conversation_id: str
    agent: str | None
    messages: list[Message]  # The id is empty where the source gave none.
    details: Details | None = None
    is_whole: bool = False  # A copy of the conversation from its start, rather than one row of it.
    ends: bool = False
    ends_at: datetime | None = None


def merge(conversation: Conversation, excerpts: list[Excerpt], now: datetime, history_after: timedelta) -> Conversation:
    """The conversation with everything that one load says about it. Equal to it if nothing is new."""
    turns, marker, details = conversation.turns, conversation.end_marker_at, conversation.details
    copies = [[excerpt] for excerpt in excerpts if excerpt.is_whole]
    rows = [excerpt for excerpt in excerpts if not excerpt.is_whole]
    for batch in [*copies, rows] if rows else copies:
        messages = _identified(message for excerpt in batch for message in excerpt.messages)
        turns = _place(turns, messages, now)
        for moment in _end_markers(batch, messages, turns, now):
            marker = max(moment, marker or moment)
    for excerpt in excerpts:
        if excerpt.details:
            details = _updated(details, excerpt.details)
    merged = replace(conversation, turns=turns, end_marker_at=marker, details=details)
    if turns == conversation.turns or (conversation.turns and not conversation.is_history):
        return merged
    # History is settled at the first load, and a recent message makes it live again.
    return replace(merged, is_history=merged.times_estimated or now - merged.last_message_at > history_after)


def _identified(messages: Iterable[Message]) -> list[Message]:
    """Give a message with no id one made of its time, content and occurrence."""
    seen: dict[str, int] = Counter()
    identified = []
    for message in messages:
        if not message.id:
            content = digest(message.stated_at, message.content)[:16]
            seen[content] += 1
            message = msgspec.structs.replace(message, id=f"{content}-{seen[content]}")
        identified.append(message)
    return identified


def _place(turns: tuple[Turn, ...], messages: list[Message], now: datetime) -> tuple[Turn, ...]:
    known = {turn.message.id: turn for turn in turns}
    latest = {message.id: message for message in messages}  # The last of a repeated id wins.
    times: dict[str, datetime] = {}
    # A new message goes before the next known one in its source, which settles ties and missing times.
    inserted_before: dict[str, list[Message]] = {}
    new: list[Message] = []
    previous_time = None
    for message in latest.values():
        old = known.get(message.id)
        if old and message.stated_at in (None, old.message.stated_at):
            latest[message.id] = msgspec.structs.replace(message, stated_at=old.message.stated_at)
            times[message.id] = old.sent_at
            previous_time = old.sent_at if old.message.stated_at else previous_time
        elif message.stated_at:
            times[message.id] = previous_time = min(message.stated_at, now)
        elif previous_time:
            times[message.id] = previous_time
        if old:
            inserted_before[message.id], new = new, []
        else:
            new.append(message)

    ordered: list[Message] = []
    for turn in turns:
        ordered += inserted_before.get(turn.message.id, ())
        ordered.append(latest.get(turn.message.id, turn.message))
        times.setdefault(turn.message.id, turn.sent_at)
    ordered += new
    following = now
    for message in reversed(ordered):
        following = times.setdefault(message.id, following)
    ordered.sort(key=lambda message: times[message.id])
    return tuple(Turn(number, times[m.id], m) for number, m in enumerate(ordered, 1))


def _end_markers(
    batch: list[Excerpt], messages: list[Message], turns: tuple[Turn, ...], now: datetime
) -> Iterator[datetime]:
    """When each marker ended the conversation: at its own time, else with the message before it."""
    position = 0
    for excerpt in batch:
        position += len(excerpt.messages)
        if not excerpt.ends:
            continue
        if excerpt.ends_at and excerpt.ends_at <= now:
            yield excerpt.ends_at
        elif position:
            yield next(turn.sent_at for turn in turns if turn.message.id == messages[position - 1].id)
        elif turns:
            yield turns[-1].sent_at


def _updated(details: Details, newer: Details) -> Details:
    stated = {name: value for name, value in msgspec.structs.asdict(newer).items() if value is not None}
    if details.metadata and newer.metadata:
        stated["metadata"] = details.metadata | newer.metadata
    return msgspec.structs.replace(details, **stated)
