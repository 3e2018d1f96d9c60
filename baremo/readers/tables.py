"""Splits CSV, xlsx and Parquet into records, wherever the header is."""

import csv
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any

from baremo.errors import UserError
from baremo.readers import limits
from baremo.readers.json_files import lines_of
from baremo.readers.values import Note, Record, Unreadable
from baremo.text import storable

Records = Iterator[tuple[int, Record | Unreadable | Note]]
# Says why a table with these columns cannot be read, or None if it can.
HeaderCheck = Callable[[Sequence[str]], str | None]
Row = tuple[int, list[Any]]

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 30
_LAST_SHEET_ROW = 1_048_576


def csv_records(text: IO[str], check: HeaderCheck) -> Records:
    csv.field_size_limit(limits.MAX_DOCUMENT_BYTES)
    lines = (line.replace("\x00", "").lstrip("\ufeff") for line in lines_of(text))
    head = list(islice(lines, _HEADER_WITHIN_ROWS))
    tries = {separator: list(_csv_rows(head, separator, strict=False)) for separator in _SEPARATORS}
    separator, (line, header) = _header(tries, check)
    # A title is skipped as text, since its quotes need not pair.
    rows = _csv_rows(chain(head[line - 1 :], lines), separator, strict=True, first_line=line)
    yield from _records(header, islice(rows, 1, None))


def _csv_rows(lines: Iterable[str], separator: str, strict: bool, first_line: int = 1) -> Iterator[Row]:
    # Strict, so that an unclosed quote is an error and not one message that swallows the rest.
    rows, line = csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=True), first_line
    try:
        for row in rows:
            yield line, row
            line = first_line + rows.line_num
    except csv.Error as error:
        raise UserError(
            f"On line {line} a quote is out of place ({error}), so the rows after it "
            'cannot be told apart. Write a quote inside quoted text as "".'
        ) from None


def _header(tries: dict[str, list[Row]], check: HeaderCheck) -> tuple[str, tuple[int, list[str]]]:
    """The first row that names the columns needed, and which way of splitting the rows gave it."""
    candidates = []
    for way, rows in tries.items():
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        for line, cells in rows:
            names = [str(cell).strip() for cell in cells]
            if any(names):
                filled = 1 + sum(map(bool, names[1:]))  # pandas leaves the first column without a name.
                candidates.append(((-widths[len(names)], -filled, line), way, names))
    if not candidates:
        raise UserError("It is empty. Export it again.")
    # The likeliest comes first, to be the one that an error or a proposed mapping speaks of.
    candidates.sort()
    for (*_, line), way, names in candidates:
        if check(names) is None:
            return way, (line, names)
    raise UserError(f"Its columns cannot be read: {check(candidates[0][2])}.")


def _records(header: list[str], rows: Iterable[Row]) -> Records:
    for line, row in rows:
        # Files that were joined repeat their header.
        if row == header or not row or not (str(row[0]).strip() or "".join(map(str, row)).strip()):
            continue
        if len(row) == len(header):
            yield line, dict(zip(header, row))  # noqa: B905
        else:
            cause = f"it has {len(row)} cells and the header {len(header)}; quote text that holds the separator"
            # Only the first cell is sure to be in its place.
            yield line, Unreadable(cause, row, {header[0]: row[0]} if len(row) > 1 else {})


def xlsx_records(stream: IO[bytes], size: int, check: HeaderCheck) -> Records:
    skipped, was_read = {}, False
    for title, rows in _sheets(stream, size):
        head = list(islice(rows, _HEADER_WITHIN_ROWS))
        if not head:
            continue
        width = max(len(cells) for _, cells in head)
        try:
            _, (line, header) = _header({title: list(_padded(head, width))}, check)
        except UserError as error:
            skipped[title] = error
            continue
        was_read = True
        yield from _records(header, _padded((row for row in chain(head, rows) if row[0] > line), width))
    if not was_read:
        raise next(iter(skipped.values()), UserError("It is empty. Export it again."))
    for title in skipped:
        yield 0, Note(f"the sheet {title!r} was left out, since it lacks the columns of a transcript")


def _padded(rows: Iterable[Row], width: int) -> Iterator[Row]:
    return ((line, (cells + [""] * width)[:width]) for line, cells in rows)


def _sheets(stream: IO[bytes], size: int) -> Iterator[tuple[str, Iterator[Row]]]:
    import openpyxl

    def rows(sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # Some programs state a wrong size, which would hide rows.
        for line, cells in enumerate(_or_refuse(islice(sheet.iter_rows(), _LAST_SHEET_ROW), "an xlsx workbook"), 1):
            row = list(map(_cell_value, cells))
            if any(cell != "" for cell in row):
                yield line, row

    def sheets() -> Iterator[tuple[str, Iterator[Row]]]:
        with zipfile.ZipFile(stream) as archive:
            if sum(part.file_size for part in archive.infolist()) > limits.unpacked_limit(size):
                raise UserError(limits.too_large(size))
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        yield from ((sheet.title, rows(sheet)) for sheet in workbook.worksheets)

    return _or_refuse(sheets(), "an xlsx workbook")


def _cell_value(cell: Any) -> Any:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, str):
        return storable(unescape(value)).replace("\r\n", "\n")
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # The zeros of 007 are only in the cell's format.
    if type(value) is int and value >= 10**15:
        return f"{value:.5E}"  # A spreadsheet keeps 15 digits of a number, and this shows the loss.
    return "" if value is None else _plain(value)


def parquet_records(stream: IO[bytes], size: int, check: HeaderCheck) -> Records:
    from pyarrow import parquet

    def rows() -> Iterator[Record]:
        file = parquet.ParquetFile(stream)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        # A column that repeats one value takes no room, so rows count too.
        if sum(group.total_byte_size + 16 * group.num_rows for group in groups) > limits.unpacked_limit(size):
            raise UserError(limits.too_large(size))
        if fault := check(file.schema_arrow.names):
            raise UserError(f"Its columns cannot be read: {fault}.")
        for batch in file.iter_batches(batch_size=256):
            yield from map(_plain, batch.to_pylist())

    yield from enumerate(_or_refuse(rows(), "a Parquet file"), 1)


def _plain(value: Any) -> Any:
    """The value as JSON would give it."""
    if isinstance(value, str):
        return value.replace("\x00", "")
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return _plain(value.decode(errors="replace"))
    if isinstance(value, float | Decimal) and value != value:
        return None
    return value if value is None or isinstance(value, int | float) else str(value)


def _or_refuse(items: Iterator[Any], kind: str) -> Iterator[Any]:
    try:
        yield from items
    except UserError:
        raise
    except Exception as error:  # Neither library says what it raises for a damaged file, and both raise many things.
        raise UserError(f"It is not {kind}, or is damaged ({type(error).__name__}). Export it again.") from None
