"""Tells a file's type by its content, and splits it into records, each with the line where it starts."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from baremo.errors import UserError
from baremo.readers import json_files, limits, tables
from baremo.readers.tables import HeaderCheck, Records
from baremo.readers.values import IN_A_SOURCE, Note

FILE_TYPES = ("jsonl", "json", "csv", "xlsx", "parquet")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")
_SAMPLE_BYTES = limits.MB
_SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an .xls workbook, or has a password. Save it as .xlsx with none, or as CSV",
    b"%PDF": "a PDF. Export the conversations as CSV, xlsx or JSON",
}
_STARTS_AS_JSON = re.compile(r"\s*(\{|\[\s*([\[{\]]|$))")


class File(NamedTuple):
    """Uncompressed content that can be read more than once."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]


class _Reader(io.RawIOBase):
    """Reads a file that has no name to open it by, from a position of its own."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor, self.position = descriptor, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = offset + (0, self.position, os.fstat(self.descriptor).st_size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        count = os.preadv(self.descriptor, [buffer], self.position)
        self.position += count
        return count


@contextmanager
def unpacked_file(name: str, content: Path | bytes) -> Iterator[File]:
    """Raises UserError, here or while it is read, if the file is unreadable or too large."""
    try:
        with ExitStack() as stack:
            if isinstance(content, bytes):
                file = File(name, len(content), lambda: io.BytesIO(content))
            elif content.is_file():
                file = File(name, content.stat().st_size, lambda: content.open("rb"))
            else:  # A pipe.
                file = _copied(stack, name, content.open("rb"), limits.MAX_FILE_BYTES)
            if file.size > limits.MAX_FILE_BYTES:
                raise UserError(limits.too_large(file.size))
            with file.open() as stream:
                if stream.read(2) == b"\x1f\x8b":
                    stream.seek(0)
                    file = _copied(stack, name.removesuffix(".gz"), gzip.GzipFile(fileobj=stream), file.size)
            yield file
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise UserError("Its compression is damaged or cut short. Copy or export it again.") from None
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror}.") from None


def _copied(stack: ExitStack, name: str, stream: IO[bytes] | gzip.GzipFile, packed_bytes: int) -> File:
    """The copy has no name on disk, so that a killed load leaves no transcripts behind."""
    copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
    with stream:
        while chunk := stream.read(limits.MB):
            copy.write(chunk)
            if copy.tell() > limits.unpacked_limit(packed_bytes):
                raise UserError(limits.too_large(packed_bytes))
    copy.flush()
    return File(name, copy.tell(), lambda: io.BufferedReader(_Reader(copy.fileno())))


def records_of(file: File, file_type: str | None, encoding: str | None, check: HeaderCheck) -> Records:
    with file.open() as stream:
        sample = stream.read(_SAMPLE_BYTES)
        stream.seek(0)
        if sample[:4] in _UNREADABLE:
            raise UserError(f"It is {_UNREADABLE[sample[:4]]}.")
        binary: dict[str | None, Callable[[IO[bytes], int, HeaderCheck], Records]] = {
            "xlsx": tables.xlsx_records,
            "parquet": tables.parquet_records,
        }
        if read := binary.get(file_type or _SIGNATURES.get(sample[:4])):
            yield from read(stream, file.size, check)
        else:
            yield from _text_records(stream, sample, file.name, file_type, encoding, check)


def _text_records(
    stream: IO[bytes], sample: bytes, name: str, file_type: str | None, chosen: str | None, check: HeaderCheck
) -> Records:
    encoding = chosen or encoding_of(sample)
    start = sample[:4096].decode(encoding, "replace").lstrip("\ufeff")
    is_named_json = PurePath(name).suffix.lower() in (".json", ".jsonl", ".ndjson")
    is_json = file_type != "csv" and bool(file_type or is_named_json or _STARTS_AS_JSON.match(start))
    if not chosen and not encoding.lower().startswith("utf"):
        if is_json:
            encoding = "utf-8"  # JSON has no legacy encoding, so one damaged line says nothing of the others.
        else:
            yield 0, Note(f"read as {encoding}; if its accents look wrong, add `encoding` {IN_A_SOURCE}")
    try:
        with io.TextIOWrapper(stream, encoding, "surrogateescape" if is_json else "strict") as text:
            yield from json_files.json_records(text) if is_json else tables.csv_records(text, check)
    except UnicodeError:
        raise UserError(
            f"Part of it is not {encoding.upper()}. Save it as UTF-8, or add `encoding` {IN_A_SOURCE}."
        ) from None


def encoding_of(sample: bytes) -> str:
    if sample.isascii():
        return "utf-8"
    # One cut character must not garble every other accent in the file.
    as_utf8 = sample.decode(errors="replace")
    if b"\x00" not in sample and len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) > 2 * as_utf8.count("\ufffd"):
        return "utf-8"
    import chardet

    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    return found["encoding"] or "utf-8"
