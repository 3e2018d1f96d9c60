"""Cuts a thread that lasts for ever into conversations, at its long silences.

A conversation keeps its id and its grades once it has them, so a late message never joins two into one.
"""

from bisect import bisect_right, insort
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from baremo.merging import Excerpt, batches, identified
from baremo.transcript import Message

Timed = tuple[str, datetime]  # A message's id and time.


@dataclass
class Part:
    """One conversation of a thread."""

    id: str
    start: datetime
    end: datetime
    message_ids: list[str] = field(default_factory=list)


def split_thread(excerpts: list[Excerpt], stored: list[Part], gap: timedelta, now: datetime) -> list[list[Excerpt]]:
    """The excerpts of one thread, shared out among its stored conversations and any new ones."""
    thread = excerpts[0].conversation_id
    parts = sorted(stored, key=_start)
    homes = {message_id: part.id for part in parts for message_id in part.message_ids}
    with_ids, times = _timed(excerpts, now)
    new = sorted((item for item in times.items() if item[0] not in homes), key=lambda item: item[1])
    for run in _runs(new, parts, gap):
        part = _part_for(run[0][1], run[-1][1], parts, gap, thread)
        homes |= {message_id: part.id for message_id, _ in run}
    pieces: dict[str, list[Excerpt]] = defaultdict(list)
    home = None
    for excerpt in with_ids:
        shares: dict[str, list[Message]] = defaultdict(list)
        for message in excerpt.messages:
            home = homes[message.id]
            shares[home].append(message)
        if not shares and parts and (excerpt.ends_at or home is None):  # Only an end marker.
            home = parts[max(bisect_right(parts, excerpt.ends_at or now, key=_start) - 1, 0)].id
        for part_id, messages in (shares or ({home: []} if home else {})).items():
            ends = excerpt.ends and part_id == home
            own = replace(excerpt, conversation_id=part_id, thread_id=thread, messages=messages, ends=ends)
            pieces[part_id].append(own)
    return list(pieces.values())


def _start(part: Part) -> datetime:
    return part.start


def _timed(excerpts: list[Excerpt], now: datetime) -> tuple[list[Excerpt], dict[str, datetime]]:
    """The excerpts with an id on every message, and each one's time or, if it has none, its neighbour's."""
    with_ids, times = [], {}
    for batch in batches(excerpts):
        messages = identified(message for excerpt in batch for message in excerpt.messages)
        latest = next((message.stated_at for message in messages if message.stated_at), now)
        for message in messages:
            latest = message.stated_at or latest
            times[message.id] = min(latest, now)
        remaining = iter(messages)
        with_ids += [replace(excerpt, messages=[next(remaining) for _ in excerpt.messages]) for excerpt in batch]
    return with_ids, times


def _runs(new: list[Timed], parts: list[Part], gap: timedelta) -> list[list[Timed]]:
    """New messages with neither a long silence nor the start of a stored conversation between them."""
    runs: list[list[Timed]] = []
    previous = None
    for message_id, sent_at in new:
        position = bisect_right(parts, sent_at, key=_start)
        if position != previous or sent_at - runs[-1][-1][1] >= gap:
            runs.append([])
        runs[-1].append((message_id, sent_at))
        previous = position
    return runs


def _part_for(start: datetime, end: datetime, parts: list[Part], gap: timedelta, thread: str) -> Part:
    position = bisect_right(parts, start, key=_start)
    if position and start - parts[position - 1].end < gap:
        part = parts[position - 1]
    elif position < len(parts) and parts[position].start - end < gap:
        part = parts[position]
    else:
        part = Part(f"{thread}@{start.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}", start, end)
        insort(parts, part, key=_start)
    part.start, part.end = min(part.start, start), max(part.end, end)
    return part
