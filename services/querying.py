"""Runs a person's own query, read-only."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import psycopg

from baremo.errors import UserError
from warehouse.changes import existing_marts
from warehouse.connection import Connection


@contextmanager
def query(connection: Connection, sql: str) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """The column names and a stream of rows. The marts need no schema name."""
    if not sql.strip(" \n\t;"):
        raise UserError('The query is empty. Try: baremo sql "table fct_evaluations"')
    try:
        with connection.transaction(force_rollback=True):
            connection.execute("set transaction read only; set local search_path = baremo_analytics, public")
            cursor = connection.cursor()
            rows = cursor.stream(sql.encode(), size=100)
            try:
                first = list(islice(rows, 1))
                names = [column.name for column in cursor.description or ()] if first else _columns(connection)
                yield names, chain(first, rows)
            finally:
                rows.close()  # type: ignore[attr-defined]
    except psycopg.errors.ReadOnlySqlTransaction:
        raise UserError("`baremo sql` only reads. To write, connect to the URL that `baremo db url` prints.") from None
    except psycopg.errors.UndefinedTable as error:
        marts = ", ".join(sorted(existing_marts(connection))) or "not built yet, and the first `baremo run` builds them"
        raise UserError(f"{error.diag.message_primary}. The marts are {marts}.") from None
    except psycopg.Error as error:
        if connection.closed:
            raise
        raise UserError(f"The query failed: {error}") from None


def _columns(connection: Connection) -> list[str]:
    """Of the statement just sent. A stream with no rows does not name them."""
    described = connection.pgconn.describe_prepared(b"")
    return [(described.fname(position) or b"").decode() for position in range(described.nfields)]
