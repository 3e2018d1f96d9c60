"""Reads single values out of a row, or says what is wrong with them."""

from datetime import UTC, datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from baremo.text import parse_json, shorten, storable, to_json
from baremo.transcript import Role

Record = dict[str, Any]

MAX_ID_CHARS = 500  # Ids are indexed, and an index entry has a size limit.

ROLES: dict[str, Role] = {
    "visitor": "visitor",
    "user": "visitor",
    "customer": "visitor",
    "agent": "agent",
    "assistant": "agent",
    "bot": "agent",
    "staff": "staff",
    "tool": "tool",
    "system": "system",
    "developer": "system",
}
FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}


class BadRow(Exception):
    """The row cannot be loaded. The message names the cause and the mend."""


class Rejection(NamedTuple):
    line: int
    cause: str
    content: str

    @classmethod
    def of(cls, line: int, cause: str, content: Any) -> "Rejection":
        return cls(line, storable(cause), storable(content) if isinstance(content, str) else to_json(content))


def shown(value: Any) -> str:
    return shorten(repr(value), 60)


def label(record: Record, key: str) -> str | None:
    """A short piece of text, such as a name. Blank is absent."""
    value = record.get(key)
    if value is None:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool | list | dict):
        raise BadRow(f"`{key}` is {shown(value)}; write text or a number")
    return str(value).strip() or None


def identifier(record: Record, key: str) -> str | None:
    value = label(record, key)
    if value and len(value) > MAX_ID_CHARS:
        raise BadRow(f"`{key}` is longer than {MAX_ID_CHARS} characters; use a shorter id")
    return value


def flag(record: Record, key: str) -> bool | None:
    value = record.get(key)
    if value is None or isinstance(value, bool):
        return value
    text = label(record, key)
    if text and text.lower() not in FLAGS:
        raise BadRow(f"`{key}` is {shown(value)}; write true or false")
    return FLAGS[text.lower()] if text else None


def role(record: Record) -> Role:
    value = record.get("role")
    known = ROLES.get(value.strip().lower()) if isinstance(value, str) else None
    if known is None:
        cause = f"the role {shown(value)} is unknown" if value else "`role` is missing"
        raise BadRow(f"{cause}; write visitor, agent, staff, tool or system")
    return known


def moment(record: Record, key: str, zone: ZoneInfo) -> datetime | None:
    value = label(record, key)
    if value is None:
        return None
    try:
        parsed = datetime.fromisoformat(value)
        instant = (parsed if parsed.tzinfo else parsed.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise BadRow(f"`{key}` is {shown(value)}; write a time such as 2027-01-31T14:05:00-05:00") from None
    if instant.year < 1971:
        raise BadRow(f"`{key}` is {shown(value)}, which stands for no time; give the real one or leave it out")
    return instant


def nested(record: Record, key: str, kind: type[list[Any]] | type[Record]) -> Any:
    """A list or object, which a CSV cell holds as JSON."""
    value = record.get(key)
    if isinstance(value, str):
        try:
            value = parse_json(value) if value.strip() else None
        except ValueError as error:
            raise BadRow(f"`{key}` is not valid JSON: {error}") from None
    if value is not None and not isinstance(value, kind):
        raise BadRow(f"`{key}` is {shown(value)}; write a JSON {'list' if kind is list else 'object'}")
    return value
