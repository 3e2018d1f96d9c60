"""How newly read messages join a conversation: repeats, edits, late arrivals and missing times."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count, groupby, repeat
from operator import lt
from zoneinfo import ZoneInfo

import msgspec

from baremo.text import digest
from baremo.transcript import Conversation, Details, Message, Turn, has_no_times

# Starts the id of a message that a trace only carried as history. The rest is TRACE/CONTENT.
CARRIED = "carried:"
# In ID#PART, sorts a reply after the message whose id it shares, and after that message's files.
REPLY_PART = 100
_SERIAL_ID = re.compile(r"(\D*)(\d{1,30})(?:#(\d{1,9}))?", re.ASCII)


class Excerpt(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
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
    thread_id: str | None = None  # Where `conversation_id` is a part of a longer thread.


def merge(
    conversation: Conversation,
    excerpts: list[Excerpt],
    now: datetime,
    history_after: timedelta,
    zones: Sequence[ZoneInfo] = (),
) -> Conversation:
    """The conversation with everything that one load says about it. Equal to it if nothing is new.

    `zones` are the timezones that its workspace has had, the present one last.
    """
    turns, marker, details = conversation.turns, conversation.end_marker_at, conversation.details
    for batch in batches(excerpts):
        given = [message for excerpt in batch for message in excerpt.messages]
        messages = _identified_across_zones(given, turns, zones) if turns and zones[1:] else identified(given)
        if CARRIED in "".join([message.id for message in messages] + [turn.message.id for turn in turns]):
            turns = _with_history_once(turns, messages, now)
        else:
            turns = _place(turns, messages, now, ties_by_id=not batch[0].is_whole)
        for moment in _end_markers(batch, messages, turns, now):
            marker = max(moment, marker or moment)
    for newer, _ in groupby([excerpt.details for excerpt in excerpts if excerpt.details]):
        details = _updated(details, newer)
    if conversation.is_expired and not turns:
        return conversation
    is_history = conversation.is_history
    # History is settled at the first load, and a recent message makes it live again.
    if turns != conversation.turns and (is_history or not conversation.turns):
        is_history = now - turns[-1].sent_at > history_after or has_no_times(turns)
    return replace(
        conversation, turns=turns, end_marker_at=marker, details=details, is_history=is_history, is_expired=False
    )


def batches(excerpts: list[Excerpt]) -> list[list[Excerpt]]:
    """Each whole copy on its own, then the rows together. Occurrences of a message are counted within one."""
    copies = [[excerpt] for excerpt in excerpts if excerpt.is_whole]
    rows = [excerpt for excerpt in excerpts if not excerpt.is_whole]
    return [*copies, rows] if rows else copies


def text_digest(text: str) -> str:
    return digest(text.strip())


def identified(messages: Iterable[Message]) -> list[Message]:
    """Give a message with no id one made of its time, content and occurrence."""
    seen: dict[str, int] = {}
    result, messages = [], list(messages)
    asked = {message.id for message in messages if message.role == "visitor"}
    for message in messages:
        if message.id and message.role != "visitor" and message.id in asked:
            # Some logs number the exchange. A reply is no edit of its question.
            message = msgspec.structs.replace(message, id=f"{message.id}#{REPLY_PART}")
        elif not message.id:
            content = digest(message.stated_at, message.content)[:16]
            seen[content] = occurrence = seen.get(content, 0) + 1
            message = msgspec.structs.replace(message, id=f"{content}-{occurrence}")
        result.append(message)
    return result


def _identified_across_zones(given: list[Message], turns: tuple[Turn, ...], zones: Sequence[ZoneInfo]) -> list[Message]:
    """A time with no offset was another instant under a former timezone. Its message moves, and is not doubled."""
    messages, known = identified(given), {turn.message.id for turn in turns}
    unclaimed = known - {message.id for message in messages}
    for zone in zones[:-1]:
        as_then = [
            msgspec.structs.replace(m, stated_at=m.stated_at and m.stated_at.astimezone(zones[-1]).replace(tzinfo=zone))
            for m in given
        ]
        for position, former in enumerate(identified(as_then)):
            if former.id in unclaimed and messages[position].id not in known:
                unclaimed.remove(former.id)
                messages[position] = msgspec.structs.replace(messages[position], id=former.id)
    return messages


def _with_history_once(turns: tuple[Turn, ...], messages: list[Message], now: datetime) -> tuple[Turn, ...]:
    """Each trace carries the conversation so far again. Only the earliest one's copy says anything new."""
    placed_at = {turn.message.id: turn.sent_at for turn in turns if turn.message.id.startswith(CARRIED)}
    messages = [m for m in messages if m.id not in placed_at or (m.stated_at or now) < placed_at[m.id]]
    ordered = _place(turns, messages, now, ties_by_id=False)
    own = {turn.message.id: None for turn in ordered if not turn.message.id.startswith(CARRIED)}
    earliest = CARRIED + next(iter(own), "").rpartition("/")[0]
    kept = [
        turn
        for turn in ordered
        if (message_id := turn.message.id) in own
        or (message_id.rpartition("/")[0] == earliest and message_id.removeprefix(CARRIED) not in own)
        or not own
    ]
    return tuple(Turn(number, turn.sent_at, turn.message) for number, turn in enumerate(kept, 1))


def _place(turns: tuple[Turn, ...], messages: list[Message], now: datetime, ties_by_id: bool) -> tuple[Turn, ...]:
    latest = {message.id: message for message in messages}  # The last of a repeated id wins.
    if not turns and (first_load := _already_in_order(latest.values(), now)):
        return first_load
    known = {turn.message.id: turn for turn in turns}
    times: dict[str, datetime] = {}
    # A new message goes before the next known one in its source, which settles ties and missing times.
    inserted_before: dict[str, list[Message]] = {}
    new: list[Message] = []
    previous_time = None
    for message in latest.values():
        old = known.get(message.id)
        if old and message.stated_at in (None, old.message.stated_at):
            if old.message.stated_at and not message.stated_at:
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
    if ties_by_id and len(set(times.values())) < len(times):
        ordered = [m for _, tied in groupby(ordered, lambda m: times[m.id]) for m in _by_serial_id(list(tied), latest)]
    return tuple(Turn(number, times[m.id], m) for number, m in enumerate(ordered, 1))


def _already_in_order(messages: Collection[Message], now: datetime) -> tuple[Turn, ...] | None:
    """Most of a large import needs no placing: its times rise, or it has none."""
    times = [message.stated_at for message in messages if message.stated_at]
    if not times:
        return tuple(map(Turn, count(1), repeat(now), messages))
    if len(times) == len(messages) and times[-1] <= now and all(map(lt, times, times[1:], strict=False)):
        return tuple(map(Turn, count(1), times, messages))
    return None


def _by_serial_id(tied: list[Message], loaded: dict[str, Message]) -> list[Message]:
    """Rows of one instant may arrive in any order. Ids such as 41 and 42, or m9 and m10, tell the true one."""
    if len(tied) == 1 or not any(message.id in loaded for message in tied):
        return tied
    serials = {m.id: match for m in tied if m.stated_at and (match := _SERIAL_ID.fullmatch(m.id))}
    if len(serials) < len(tied) or len({match[1] for match in serials.values()}) > 1:
        return tied
    return sorted(tied, key=lambda m: (int(serials[m.id][2]), int(serials[m.id][3] or 0), m.id))


def _end_markers(
    batch: list[Excerpt], messages: list[Message], turns: tuple[Turn, ...], now: datetime
) -> Iterator[datetime]:
    """When each marker ended the conversation: at its own time, else with the message before it."""
    position = 0
    sent_at: dict[str, datetime] = {}
    for excerpt in batch:
        position += len(excerpt.messages)
        if not excerpt.ends:
            continue
        if excerpt.ends_at and excerpt.ends_at <= now:
            yield excerpt.ends_at
        elif position:
            sent_at = sent_at or {turn.message.id: turn.sent_at for turn in turns}
            yield sent_at.get(messages[position - 1].id, turns[0].sent_at)
        elif turns:
            yield turns[-1].sent_at


def _updated(details: Details, newer: Details) -> Details:
    stated = {name: value for name, value in msgspec.structs.asdict(newer).items() if value is not None}
    if details.metadata and newer.metadata:
        stated["metadata"] = details.metadata | newer.metadata
    return msgspec.structs.replace(details, **stated)
