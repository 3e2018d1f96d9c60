"""The `sources` block of the project file: where conversations are kept, and how to read them."""

import re
from datetime import timedelta
from pathlib import PurePath
from typing import Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from baremo.section import Section, Timezone

Column = Literal[
    "conversation_id",
    "role",
    "text",
    "sent_at",
    "time_of_day",
    "message_id",
    "question",
    "answer",
    "answered_at",
    "messages",
    "workspace",
    "agent",
    "author_agent",
    "step",
    "file",
    "tool_calls",
    "tool_call_id",
    "tool_name",
    "failed",
    "private",
    "ended",
    "is_test",
    "visitor_id",
    "visitor_name",
    "channel",
    "url",
    "metadata",
]
COLUMNS: tuple[str, ...] = get_args(Column)
MappedRole = Literal["visitor", "agent", "staff", "tool", "system", "ignore"]
DateOrder = Literal["day_first", "month_first"]

_DURATION = re.compile(r"([1-9]\d{0,4}) ?(m|min|minutes?|h|hours?|d|days?)", re.IGNORECASE)
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}


class Source(Section):
    """Give one of `files`, `table`, `query` and `preset`."""

    files: str | None = None
    """A pattern for file names, such as "chats-*.csv". The first source that matches a file applies."""
    table: str | None = None
    """A Postgres table or view, such as public.messages."""
    query: str | None = None
    """A SELECT to pull from instead of a table."""
    preset: Literal["chatwoot"] | None = None
    """Pulls from that product's own database."""
    url_env: str | None = None
    """The name of the environment variable that holds the Postgres URL."""
    cursor: str | None = None
    """An indexed time or serial id that grows as rows are added. Defaults to the `sent_at` column."""
    sweep_hours: float = Field(6, gt=0, le=1e6)
    """How often all rows, and not only the recent ones, are compared with what was pulled."""
    account_id: int | None = None
    """The Chatwoot account to pull."""
    inbox_ids: tuple[int, ...] = ()
    """Pull only these Chatwoot inboxes."""
    workspace: str | None = None
    """For rows that name no workspace."""
    agent: str | None = None
    """For rows that name no agent."""
    columns: dict[Column, str | None] = Field(default_factory=dict)
    """Baremo's name for a column, then yours. With none of yours, that field is not read."""
    roles: dict[str, MappedRole] = Field(default_factory=dict)
    """Your name for a role, then Baremo's. Rows whose role is `ignore` are left out."""
    bots: tuple[str, ...] = ()
    """The Chatwoot or Intercom teammates that are really the AI, by id, name or email."""
    date_order: DateOrder | None = None
    """How to read 03/04/2027, where no other date in the file settles it."""
    timezone: Timezone | None = None
    """The zone of times with no offset. Defaults to the workspace's."""
    encoding: str | None = None
    """For text files that are not in UTF-8, UTF-16 or Windows-1252."""
    split_after: str | None = None
    """A silence this long, such as 12h, starts a new conversation. For threads that last for ever."""

    @property
    def split_gap(self) -> timedelta | None:
        duration = _DURATION.fullmatch(self.split_after or "")
        return int(duration[1]) * _UNITS[duration[2][0].lower()] if duration else None

    @field_validator("split_after")
    @classmethod
    def _has_a_unit(cls, duration: str) -> str:
        if not _DURATION.fullmatch(duration):
            raise ValueError("write a whole number and its unit, such as 90m, 12h or 2d")
        return duration

    @field_validator("files")
    @classmethod
    def _names_files(cls, pattern: str) -> str:
        if not PurePath(pattern).parts:
            raise ValueError('write a pattern such as "*.csv"')
        return pattern

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding; write one such as windows-1250 or mac-roman") from None
        return name

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if sum(map(bool, (self.files, self.table, self.query, self.preset))) != 1:
            raise ValueError("give exactly one of `files`, `table`, `query` and `preset`")
        if self.files:
            if misplaced := {"url_env", "cursor", "sweep_hours"} & self.model_fields_set:
                raise ValueError(f"`{min(misplaced)}` applies only to a Postgres source; remove it")
        elif not (self.url_env and self.url_env.isidentifier()):
            # The message leaves the value out, since it is probably the URL itself.
            raise ValueError("`url_env` must name an environment variable, such as CHATS_URL, and not hold the URL")
        if self.preset and self.account_id is None:
            raise ValueError("add `account_id`, the number after /accounts/ in Chatwoot's address")
        if self.preset and (misplaced := {"columns", "roles", "cursor"} & self.model_fields_set):
            raise ValueError(f"a preset has its own `{min(misplaced)}`; remove it")
        if not self.preset and (misplaced := {"account_id", "inbox_ids"} & self.model_fields_set):
            raise ValueError(f"`{min(misplaced)}` applies only to `preset: chatwoot`; remove it")
        return self


NO_MAPPING = Source(files="*")
