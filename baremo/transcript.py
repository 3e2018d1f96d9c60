"""Conversations and their messages."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Any, Literal

import msgspec

from baremo.text import digest

Role = Literal["visitor", "agent", "staff", "tool", "system"]


class ToolCall(msgspec.Struct, frozen=True, gc=False):
    name: str
    arguments: str = ""
    id: str | None = None


class Message(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One message as its source gave it. The fields are in the order of their table's columns."""

    id: str
    role: Role
    text: str = ""
    stated_at: datetime | None = None
    step: str | None = None
    file: str | None = None
    tool_calls: tuple[ToolCall, ...] | None = None
    tool_name: str | None = None
    tool_call_id: str | None = None
    failed: bool = False
    author_agent: str | None = None

    @property
    def content(self) -> tuple[Any, ...]:
        """What was said, apart from when and under which id."""
        calls = self.tool_calls and [(call.name, call.arguments) for call in self.tool_calls]
        return (self.role, self.text, self.step, self.file, calls)

    @property
    def is_chat(self) -> bool:
        """Something that the visitor typed, rather than a step answer or a file."""
        return self.role == "visitor" and not self.step and not self.file and bool(self.text.strip())

    @property
    def texts(self) -> list[str]:
        """Everything in it that could be quoted."""
        calls = [text for call in self.tool_calls or () for text in (call.name, call.arguments)]
        return [self.text, *([self.file] if self.file else []), *calls]


class Image(msgspec.Struct, frozen=True):
    jpeg: bytes
    pixels: int


class Upload(msgspec.Struct, frozen=True):
    """What came of reading a message's file: its text, its picture, or why it was not read."""

    text: str = ""
    image: Image | None = None
    problem: str | None = None
    is_cut: bool = False


class Turn(msgspec.Struct, frozen=True, gc=False):
    """A message in its place in a conversation."""

    number: int
    sent_at: datetime  # The stated time, or an estimate where that was missing or in the future.
    message: Message
    upload: Upload | None = None  # Only while it is being graded.


class Details(msgspec.Struct, frozen=True):
    """What a source may say about a conversation. None means that it said nothing."""

    visitor_id: str | None = None
    visitor_name: str | None = None
    channel: str | None = None
    url: str | None = None
    is_test: bool | None = None
    metadata: dict[str, Any] | None = None


@dataclass(frozen=True)
class Conversation:
    key: int
    workspace: str
    id: str
    agent: str
    first_loaded_at: datetime
    loaded_version: int | None = None  # The agent's current version at the first load, if it had one.
    details: Details = field(default_factory=Details)
    turns: tuple[Turn, ...] = ()
    end_marker_at: datetime | None = None
    is_history: bool = False
    thread_id: str | None = None  # The source's own id, where `split_after` cut this out of a longer thread.
    has_lost_rows: bool = False  # A row of it was rejected, and is neither mended nor given up.
    is_expired: bool = False  # Retention has deleted its messages, and kept its scores.

    @property
    def started_at(self) -> datetime:
        return self.turns[0].sent_at if self.turns else self.first_loaded_at

    @property
    def last_message_at(self) -> datetime:
        return self.turns[-1].sent_at if self.turns else self.first_loaded_at

    @cached_property
    def times_estimated(self) -> bool:
        return has_no_times(self.turns)

    @cached_property
    def digest(self) -> str:
        return content_digest(self.turns)

    @cached_property
    def last_visitor_turn(self) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if turn.message.role == "visitor"), None)

    @property
    def is_closed(self) -> bool:
        """Whether it has ended with no need to wait: it has no times, or a marker that still stands."""
        if self.times_estimated:
            return True
        last = self.last_visitor_turn
        return self.end_marker_at is not None and (last is None or last.sent_at <= self.end_marker_at)

    def ends_at(self, silence: timedelta) -> datetime:
        return self.last_message_at if self.is_closed else self.last_message_at + silence

    def digest_at_last_end(self, silence: timedelta) -> str:
        """Like `digest`, less what followed the last ending without reopening the conversation."""
        if self.times_estimated or self.last_visitor_turn is None:
            return self.digest
        marker = self.end_marker_at if self.is_closed else None
        for before, after in pairwise(self.turns[self.last_visitor_turn.number - 1 :]):
            if after.sent_at - before.sent_at >= silence or (marker and after.sent_at > marker):
                return content_digest(self.turns[: before.number])
        return self.digest

    def turn_of(self, message_id: str) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if turn.message.id == message_id), None)

    def author(self, message: Message) -> str:
        """The agent that wrote an agent message."""
        return message.author_agent or self.agent

    def is_reply(self, message: Message, agent: str) -> bool:
        """Whether this is something that the agent said and the visitor received."""
        return (
            message.role == "agent"
            and not message.failed
            and bool(message.text.strip() or message.file)
            and self.author(message) == agent
        )


def has_no_times(turns: Iterable[Turn]) -> bool:
    return not any(map(attrgetter("message.stated_at"), turns))


def content_digest(turns: Iterable[Turn]) -> str:
    """Changes when, and only when, a judge would have something different to read."""
    messages = [turn.message for turn in turns]
    return digest([(m.content, m.tool_name, m.failed, m.author_agent) for m in messages])
