"""Splits a file into records, each with the line where it starts."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from baremo.errors import UserError
from baremo.readers.values import Record, Rejection
from baremo.text import parse_json

Records = Iterator[tuple[int, Record] | Rejection]


def jsonl_records(path: Path) -> Records:
    with path.open("rb") as file:
        for line, raw in enumerate(file, 1):
            try:
                text = raw.decode("utf-8-sig")
                if not text.strip():
                    continue
                record = parse_json(text)
            except UnicodeError:
                yield Rejection.of(line, "it is not UTF-8; save the file as UTF-8", raw.decode(errors="replace"))
            except ValueError as error:
                cause = f"it is not valid JSON ({getattr(error, 'msg', error)}); write one object per line"
                yield Rejection.of(line, cause, text)
            else:
                if isinstance(record, dict):
                    yield line, record
                else:
                    yield Rejection.of(line, "it is not a JSON object; write one object per line", text)


def csv_records(path: Path) -> Records:
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8-sig", newline="") as file:
        # Strict, so that an unclosed quote is an error and not one message that swallows the rest.
        rows = csv.reader((text.replace("\x00", "") for text in file), strict=True)
        line = 1
        try:
            header = _checked_header(path, next(rows, []))
            line = rows.line_num + 1
            for row in rows:
                if not any(row):
                    pass
                elif len(row) == len(header):
                    yield line, {name: cell for name, cell in zip(header, row, strict=True) if cell}
                else:
                    cause = f"it has {len(row)} cells and the header {len(header)}; quote text that holds a comma"
                    yield Rejection.of(line, cause, row)
                line = rows.line_num + 1
        except UnicodeError:
            raise UserError(f"{path.name} is not UTF-8. Save it as CSV UTF-8.") from None
        except csv.Error as error:
            raise UserError(
                f"{path.name}, line {line}: a quote is out of place ({error}), so the rows after it "
                'cannot be told apart. Write a quote inside quoted text as "".'
            ) from None


def _checked_header(path: Path, cells: list[str]) -> list[str]:
    header = [cell.strip().lower().replace(" ", "_") for cell in cells]
    missing = [name for name in ("conversation_id", "role", "text") if name not in header]
    if missing and "messages" not in header:
        raise UserError(
            f"{path.name} has no {' or '.join(missing)} column. Its first line must name the columns, with "
            f"commas between them: conversation_id, role and text at least. It has: {', '.join(cells)[:200]}"
        )
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise UserError(f"{path.name} has more than one {repeated[0]} column. Rename or remove one.")
    return header


FILE_FORMATS: dict[str, Callable[[Path], Records]] = {"jsonl": jsonl_records, "csv": csv_records}
