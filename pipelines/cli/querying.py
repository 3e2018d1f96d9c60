"""`sql` and `db url`."""

import csv
import sys
from decimal import Decimal
from itertools import islice
from pathlib import Path

import msgspec

from baremo.project_folder import project_folder
from baremo.spreadsheets import cell
from pipelines.cli.terminal import say, table
from resources.database import database_url, open_warehouse
from services.querying import query

TABLE_ROWS = 1000


def show(folder: Path, sql: str, output: str) -> None:
    with open_warehouse(project_folder(folder)) as connection, query(connection, sql) as (columns, rows):
        if output == "csv":
            writer = csv.writer(sys.stdout, lineterminator="\n")
            writer.writerow(columns)
            writer.writerows([_in_full(cell(value)) for value in row] for row in rows)
        elif output == "json":
            encode = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode
            # Two columns may share a name, and two keys may not.
            keys = [name if columns.index(name) == i else f"{name}_{i + 1}" for i, name in enumerate(columns)]
            sys.stdout.write("[")
            for position, row in enumerate(rows):
                sys.stdout.write((",\n" if position else "") + encode(_record(keys, row)).decode())
            sys.stdout.write("]\n")
        else:
            table(columns, ([_in_table(value) for value in row] for row in islice(rows, TABLE_ROWS)))
            if next(rows, None) is not None:
                say(f"These are the first {TABLE_ROWS:,} rows. --format csv gives them all.")


def _in_table(value: object) -> object:
    return f"{value:.6g}" if isinstance(value, float) and abs(value) < 1e5 else _in_full(value)


def _in_full(value: object) -> object:
    """Python would write a cost of nothing as 0E-10."""
    return f"{value:f}" if isinstance(value, Decimal) else value


def _record(keys: list[str], row: tuple[object, ...]) -> dict[str, object]:
    """JSON has no NaN or infinity."""
    return {k: None if isinstance(v, Decimal) and not v.is_finite() else v for k, v in zip(keys, row, strict=True)}


def print_url(folder: Path) -> None:
    print(database_url(project_folder(folder)))
