"""Reads single values out of a row, or says what is wrong with them."""

import re
import unicodedata
from functools import partial
from typing import Any, NamedTuple

from baremo.readers.limits import KEPT_REJECTION_CHARS, MAX_ID_CHARS
from baremo.text import keyword, parse_json, shorten, storable, to_json

Record = dict[str, Any]

FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1_0", "si", "sim", "s", "verdadero", "verdadeiro"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0_0", "nao", "falso"), False),
}
IN_A_SOURCE = "to its source in baremo.yaml (`baremo init --from FILE` proposes one)"

# macOS writes an accent apart from its letter. It is the same text.
composed = partial(unicodedata.normalize, "NFC")

# How database clients, pandas, R and spreadsheets write an empty cell. As a `message_id`, it would make all rows one.
_ABSENT = frozenset(("", "NULL", "null", "\\N", "None", "NaN", "nan", "NaT", "NA", "<NA>", "N/A", "#N/A"))
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d", re.IGNORECASE)


class BadRow(Exception):
    """The row cannot be loaded. The message names the cause and the mend."""


class Rejection(NamedTuple):
    line: int
    cause: str
    content: str
    # What could still be read of it, by which its conversation waits and the mended row is known.
    workspace: str | None = None
    conversation_id: str | None = None
    message_id: str | None = None
    text_digest: str | None = None
    is_whole: bool = False
    is_copy: bool = False  # The same row once more, for a second conversation that it may belong to.

    @classmethod
    def of(cls, line: int, cause: str, content: Any) -> Rejection:
        text = content if isinstance(content, str) else to_json(content)
        return cls(line, storable(cause), storable(shorten(text, KEPT_REJECTION_CHARS)))


class Unreadable(NamedTuple):
    """A row that cannot be split into its fields."""

    cause: str
    content: Any
    salvage: Record  # The fields that can be made out all the same.


class Note(str):
    """Something that whoever loads a file should know about how it was read."""


def shown(value: Any) -> str:
    return shorten(repr(value), 60)


def label(record: Record, key: str) -> str | None:
    """A short piece of text, such as a name. Blank is absent, and so is NULL."""
    value = record.get(key)
    if value is None:
        return None
    if type(value) is str:
        return None if (value := value.strip()) in _ABSENT else composed(value)
    if isinstance(value, bool | list | dict):
        raise BadRow(f"`{key}` is {shown(value)}; write text or a number")
    # Past 15 digits a float has lost some, and its exponent shows that.
    return str(int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value)


def identifier(record: Record, key: str) -> str | None:
    value = label(record, key)
    if value is None:
        return None
    if len(value) > MAX_ID_CHARS:
        raise BadRow(f"`{key}` is longer than {MAX_ID_CHARS} characters; use a shorter id")
    if "+" in value and _ROUNDED.fullmatch(value):
        raise BadRow(f"`{key}` is {value}, which a spreadsheet has rounded; export that column as text")
    # pandas writes 12 as 12.0 in a column that has gaps.
    return value[:-2] if value.endswith(".0") and value[:-2].isdigit() else value


def flag(record: Record, key: str) -> bool | None:
    value = record.get(key)
    if value is None or isinstance(value, bool):
        return value
    text = label(record, key)
    if text is None:
        return None
    known = FLAGS.get(text.lower())
    if known is None and (known := FLAGS.get(keyword(text))) is None:
        raise BadRow(f"`{key}` is {shown(value)}; write true or false")
    return known


def nested(record: Record, key: str, kind: type[list[Any]] | type[Record]) -> Any:
    """A list or object, which a CSV cell holds as JSON."""
    value = record.get(key)
    if isinstance(value, str):
        try:
            value = None if value.strip() in _ABSENT else parse_json(value)
        except ValueError as error:
            raise BadRow(f"`{key}` is not valid JSON: {error}") from None
    if value is not None and not isinstance(value, kind):
        raise BadRow(f"`{key}` is {shown(value)}; write a JSON {'list' if kind is list else 'object'}")
    return value


def objects(record: Record, key: str) -> list[Record]:
    items: list[Any] = nested(record, key, list) or []
    if not all(isinstance(item, dict) for item in items):
        raise BadRow(f"`{key}` is {shown(items)}; write a list of JSON objects")
    return items


def inner(record: Record, *keys: str) -> Record:
    """The object that these keys lead to, or an empty one."""
    for key in keys:
        value = record.get(key)
        record = value if isinstance(value, dict) else {}
    return record


def unpacked(value: Any) -> Any:
    """The JSON in a string, which exports often encode twice. Anything else stays as it is."""
    while isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            value = parse_json(value)
        except ValueError:
            break
    return value
