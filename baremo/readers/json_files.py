"""Splits JSON into records: one on each line, the items of an array, or one document after another."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO

from baremo.errors import UserError
from baremo.readers.limits import MAX_DOCUMENT_BYTES, MB
from baremo.readers.values import IN_A_SOURCE, Record, Unreadable
from baremo.text import LENIENT_JSON, TOO_DEEP, parse_json

_PIECE = MB
_LONGEST_TOKEN = 16  # Of those that look wrong when cut, such as -Infinity or an escaped emoji.
_BETWEEN_ITEMS = re.compile(r"[\s,\[\]\ufeff]*")
_SIMPLE_FIELD = re.compile(r'"([^"\\]{1,60})"\s*:\s*(?:"([^"\\]{0,500})"|(\d{1,30})(?=\s*[,}]))')
_UNDECODED = re.compile("[\udc80-\udcff]")
_TOO_LONG = f"It has a line or JSON document of more than {MAX_DOCUMENT_BYTES // MB} MB. Write one record on each line."
_NOT_UTF8 = f"it is not UTF-8; save the file as UTF-8, or add `encoding` {IN_A_SOURCE}"


def lines_of(text: IO[str]) -> Iterator[str]:
    for line in iter(partial(text.readline, MAX_DOCUMENT_BYTES), ""):
        if len(line) >= MAX_DOCUMENT_BYTES:
            raise UserError(_TOO_LONG)
        yield line


def json_records(text: IO[str]) -> Iterator[tuple[int, Record | Unreadable]]:
    start = text.read(MB)
    text.seek(0)
    is_array = start.lstrip("\ufeff \t\n").startswith("[")
    # An array's first line may be all of it.
    head = start.split("\n", 10)[:10] if is_array else list(islice(lines_of(text), 10))
    text.seek(0)
    if _has_one_per_line(head):
        for number, line in enumerate(lines_of(text), 1):
            if line := line.strip("\ufeff\x00\x1a \t\n"):
                yield number, json_record(line)
    else:
        yield from _documents(text, is_array)


def _has_one_per_line(head: list[str]) -> bool:
    first, second, *_ = [line.lstrip("\ufeff").rstrip() for line in head if line.strip()] + ["", ""]
    first = first.lstrip()
    if first.startswith("["):
        return first.endswith("]") and second.startswith("{")
    # An object that spans lines does not close on its first, nor start another at the margin.
    return not first.startswith("{") or first.endswith(("}", "},")) or second.startswith("{") or not second


def json_record(text: str) -> Record | Unreadable:
    try:
        if not text.isascii():
            text.encode()  # Fails on a byte that could not be decoded.
        record = parse_json(text.removesuffix(","))
    except UnicodeError:
        return _unreadable(_NOT_UTF8, text)
    except json.JSONDecodeError as error:
        return _unreadable(f"it is not valid JSON ({error.msg}); write one object per line", text)
    except ValueError as error:
        return _unreadable(str(error), text)
    if isinstance(record, dict):
        return record
    return _unreadable("it is not a JSON object; write one object per line", text)


def _unreadable(cause: str, text: str) -> Unreadable:
    start = _UNDECODED.sub("\ufffd", text[:MB]).replace("\x00", "")
    salvage: Record = {key: quoted or number for key, quoted, number in reversed(_SIMPLE_FIELD.findall(start))}
    if '"messages"' in start:  # What follows belongs to its messages.
        before = _unreadable(cause, start.partition('"messages"')[0]).salvage
        salvage = before | {"messages": True}
    return Unreadable(cause, text, salvage)


def _documents(text: IO[str], is_array: bool) -> Iterator[tuple[int, Record | Unreadable]]:
    """Holds a piece of the text at a time, and more where one document needs it."""
    held, position, line, last_character, is_all_read = "", 0, 1, "", False
    while True:
        start = _next_item(held, position)
        line += held.count("\n", position, start)
        end, fault = _extent(held, start, line)
        if not is_all_read and end > len(held) - _LONGEST_TOKEN:  # The piece may have cut it.
            held = held[start:]
            if len(held) >= MAX_DOCUMENT_BYTES:
                raise UserError(_TOO_LONG)
            more = text.read(min(max(_PIECE, len(held)), MAX_DOCUMENT_BYTES - len(held)))
            held, position, is_all_read = held + more, 0, not more
            last_character = more.rstrip()[-1:] or last_character
        elif is_all_read and is_array and last_character != "]":
            raise UserError("Its JSON array is never closed, so the file was cut short. Export it again.")
        elif start == len(held):
            return
        elif fault:
            raise UserError(fault)
        else:
            yield line, json_record(held[start:end])
            position, line = end, line + held.count("\n", start, end)


def _extent(text: str, start: int, line: int) -> tuple[int, str | None]:
    """How far the document at `start` can be read, and what stops it if that is not its end."""
    try:
        return LENIENT_JSON.raw_decode(text, start)[1], None
    except json.JSONDecodeError as error:
        line += text.count("\n", start, error.pos)
        end = len(text) if error.msg.startswith("Unterminated string") else error.pos
        return end, f"Line {line} is not valid JSON ({error.msg}). Mend it, or export again."
    except (RecursionError, ValueError) as error:
        cause = TOO_DEEP if isinstance(error, RecursionError) else "it has a number that is too long"
        return start, f"The JSON at line {line} cannot be read: {cause}."


def _next_item(text: str, position: int) -> int:
    between = _BETWEEN_ITEMS.match(text, position)
    return between.end() if between else position
