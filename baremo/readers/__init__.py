"""Readers turn transcript files into excerpts of conversations, and set bad rows aside."""

from collections.abc import Iterator
from pathlib import Path

from baremo.errors import UserError
from baremo.merging import Excerpt
from baremo.readers.files import FILE_FORMATS
from baremo.readers.placement import Placement
from baremo.readers.shapes import read_record
from baremo.readers.values import BadRow, Rejection

SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv"}


def format_of(path: Path, chosen: str | None) -> str:
    name = chosen or SUFFIXES.get(path.suffix.lower())
    if name not in FILE_FORMATS:
        formats = " or ".join(f"--format {known}" for known in FILE_FORMATS)
        cause = f"There is no format {chosen!r}" if chosen else f"The name {path.name} does not tell its format"
        raise UserError(f"{cause}. Give {formats}.")
    return name


def read_file(path: Path, file_format: str, placement: Placement) -> Iterator[Excerpt | Rejection]:
    """Stream a file. Raises UserError if it cannot be read at all."""
    try:
        for item in FILE_FORMATS[file_format](path):
            if isinstance(item, Rejection):
                yield item
                continue
            line, record = item
            try:
                yield read_record(line, record, placement)
            except BadRow as fault:
                yield Rejection.of(line, str(fault), record)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
