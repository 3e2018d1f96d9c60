"""Writes prompts: templates, and a transcript as numbered data that fits the judge."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import jinja2
from msgspec.structs import replace

from baremo.text import digest, shorten, to_json
from baremo.transcript import Conversation, Message, Turn, Upload

TEMPLATES = Path(__file__).with_name("prompts")
_SHORTEST_CLIP = 100


class DoesNotFit(Exception):
    """Not even the parts that must be kept fit the judge's context."""


def quoted(value: Any) -> str:
    """Text as JSON on one line and with no `<`, so that it can neither close a tag nor start a message."""
    text = to_json(value).replace("<", "\\u003c")
    if text.isascii():
        return text
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["quoted"] = quoted
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.md.j2").render(values).strip()


@cache
def template_digest(template: str) -> str:
    """Covers the template and the parts that all templates share."""
    paths = [TEMPLATES / f"{template}.md.j2", *sorted(TEMPLATES.glob("_*"))]
    return digest([path.read_text(encoding="utf-8") for path in paths])


@dataclass(frozen=True)
class Transcript:
    text: str
    turns: Sequence[Turn]  # Those that the judge sees.
    truncated: bool


def write_transcript(
    conversation: Conversation,
    turns: Sequence[Turn],
    agent: str,
    zone: ZoneInfo,
    room_bytes: int,
    keep: Collection[int] = (),
) -> Transcript:
    """All the turns if they fit, else the instructions, the step answers, those in `keep` and the most recent."""
    timed = not conversation.times_estimated
    started = turns[0].sent_at.astimezone(zone).strftime(' started="%A %Y-%m-%d %H:%M"') if timed else ""
    opening, closing = f"<transcript{started}>", "</transcript>"
    room = room_bytes - len(opening) - len(closing)

    def line(position: int, clip: int | None = None) -> str:
        turn = turns[position]
        pause = _pause(turn.sent_at - turns[position - 1].sent_at) if timed and position else ""
        message = _clipped(turn.message, clip) if clip else turn.message
        other = message.role == "agent" and conversation.author(message) != agent
        return f"{turn.number}{pause} {_speaker(message, other)}: {_body(message)}{_content(turn.upload, clip)}"

    text = "\n".join(line(position) for position in range(len(turns)))
    if _size(text) <= room:
        return Transcript(f"{opening}\n{text}\n{closing}", turns, truncated=False)

    last = len(turns) - 1
    pinned = {
        i for i, turn in enumerate(turns) if turn.message.role == "system" or turn.message.step or turn.number in keep
    } | {last}
    clip = room // 2  # No one message may crowd out the others.
    while True:
        kept = {position: line(position, max(clip, _SHORTEST_CLIP)) for position in pinned}
        used = sum(_size(text) + len(_omitted(last, last)) + 1 for text in kept.values())
        if used <= room * 0.75 or (clip <= _SHORTEST_CLIP and used <= room):
            break
        if clip <= _SHORTEST_CLIP:
            raise DoesNotFit
        clip //= 2
    for position in reversed(range(last)):
        if position not in kept:
            text = line(position, max(room // 8, _SHORTEST_CLIP))
            used += _size(text)
            if used > room:
                break
            kept[position] = text

    lines, expected = [], 0
    for position in sorted(kept):
        if position > expected:
            lines.append(_omitted(turns[expected].number, turns[position - 1].number))
        lines.append(kept[position])
        expected = position + 1
    return Transcript("\n".join([opening, *lines, closing]), [turns[i] for i in sorted(kept)], truncated=True)


def _speaker(message: Message, other_agent: bool) -> str:
    speaker: str = "another agent" if other_agent else message.role
    if message.step:
        speaker += f", answering form step {quoted(message.step)}"
    if message.tool_name:
        speaker += f" {quoted(message.tool_name)}"
    return speaker + ", not delivered" if message.failed else speaker


def _body(message: Message) -> str:
    if not message.file and not message.tool_calls:
        return "(a person replied)" if message.role == "staff" and not message.text else quoted(message.text)
    parts = [quoted(message.text)] if message.text else []
    if message.file:
        parts.append(f"uploads {quoted(message.file)}")
    parts += [f"calls {quoted(call.name)} with {quoted(call.arguments)}" for call in message.tool_calls or ()]
    return " ".join(parts)


def _content(upload: Upload | None, clip: int | None) -> str:
    if upload is None:
        return ""
    if upload.problem:
        return f", which was not read: {upload.problem}"
    if upload.image:
        return ", an image that is attached"
    text = shorten(upload.text, clip) if clip else upload.text
    return f", which {'begins' if upload.is_cut or text != upload.text else 'reads'} {quoted(text)}"


def _clipped(message: Message, limit: int) -> Message:
    calls = message.tool_calls or ()
    return replace(
        message,
        text=shorten(message.text, limit),
        file=message.file and shorten(message.file, limit),
        tool_calls=tuple(replace(c, arguments=shorten(c.arguments, limit // len(calls) + 1)) for c in calls),
    )


def _pause(gap: timedelta) -> str:
    seconds = int(gap.total_seconds())
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f" +{seconds // length}{unit}"
    return f" +{seconds}s"


def _omitted(first: int, last: int) -> str:
    return f"(messages {first} to {last} are left out for length)"


def _size(text: str) -> int:
    return len(text.encode()) + 1
