"""Lists as CSV files, in which users' text stays text."""

import csv
import io
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from fastapi.responses import Response, StreamingResponse

from baremo.spreadsheets import cell
from warehouse.connection import Row


def export(name: str, columns: Sequence[str], rows: Iterable[Row], zone: ZoneInfo) -> Response:
    """Written to disk first, so that a long list needs little memory and a slow download no connection."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (it is closed once sent)
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Excel needs the mark to read accents.
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(row[column], zone) for column in columns] for row in rows)
    text.detach().seek(0)

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(2**16), b"")

    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(chunks(), headers=headers, media_type="text/csv")


def _cell(value: Any, zone: ZoneInfo) -> Any:
    return value.astimezone(zone).isoformat(" ", "seconds") if isinstance(value, datetime) else cell(value)
