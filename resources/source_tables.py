"""Reads a table or query in the user's own Postgres, in slices of its cursor column.

Remembering the last row seen would miss one that commits late or shares its time. Each slice has a checksum
instead, so any row that appears or changes in it is noticed, whenever that happens.
"""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import SQL, Composable, Identifier, Literal

from baremo.errors import Unavailable, UserError
from baremo.readers.mapping import Mapping
from baremo.sources import Source
from baremo.text import keyword
from warehouse.connection import Connection, Row, value
from warehouse.pulls import Checksums

_NO_CURSOR = -(2**63)  # The slice of the rows whose cursor is null or infinite.
_HOUR_SECONDS, _IDS_PER_SLICE = 3600, 1000
_TIME_TYPES, _NUMBER_TYPES = ("timestamp", "timestamptz", "date"), ("int2", "int4", "int8", "numeric")


class SourceTable:
    """One consistent view of a source, so that the rows read are those that were summed."""

    def __init__(self, connection: Connection, source: Source) -> None:
        self.connection = connection
        relation = _relation(connection, source)
        described = connection.execute(SQL("select * from {} limit 0").format(relation)).description or []
        types = {column.name: column.type_display.partition("(")[0] for column in described}
        names, cursor = (list(types), "created_at") if source.preset else _columns(source, list(types))
        if types[cursor] not in _TIME_TYPES + _NUMBER_TYPES:
            raise UserError(f"Its cursor, {cursor}, is of type {types[cursor]}. Set `cursor` to a time or a serial id.")
        self.is_timed = types[cursor] in _TIME_TYPES
        self._cursor, self._from = Identifier("source", cursor), relation
        # Only the columns that are used leave the database.
        columns = SQL(", ").join(Identifier("source", name) for name in names)
        self._row = SQL("(select to_json(used)::text from (select {}) as used)").format(columns)
        number = "case when isfinite({0}) then extract(epoch from {0}) end" if self.is_timed else "{0}::numeric"
        self._slice = SQL("coalesce(floor(({}) / {})::bigint, {})").format(
            SQL(number).format(self._cursor), _HOUR_SECONDS if self.is_timed else _IDS_PER_SLICE, _NO_CURSOR
        )

    def newest_slice(self, now: datetime) -> int:
        """Rows dated beyond this are mistakes, and must not hide the ones that are really recent."""
        return int((now + timedelta(days=1)).timestamp()) // _HOUR_SECONDS if self.is_timed else 2**63 - 1

    def checksums(self, start: int | None) -> Checksums:
        query = SQL("select {}, count(*) || ':' || sum(hashtextextended({}, 0)) from {} where {} group by 1")
        with _explained():
            return dict(
                self.connection.execute(query.format(self._slice, self._row, self._from, self._since(start))).fetchall()
            )

    def rows(self, slices: Collection[int]) -> Iterator[str]:
        """Each row as JSON."""
        query = SQL(
            "select {row} from {table} where {since} and {slice} in (select unnest({}::bigint[])) order by {by}"
        )
        parts = {"row": self._row, "table": self._from, "since": self._since(min(slices)), "slice": self._slice}
        with _explained(), self.connection.cursor("baremo_pull") as cursor:
            cursor.itersize = 2000
            for (text,) in cursor.execute(query.format(list(slices), by=self._cursor, **parts)):
                yield text

    def _since(self, start: int | None) -> Composable:
        """A plain comparison, which can use the cursor's index."""
        if start is None or start < 0:
            return SQL("true")
        if self.is_timed:
            # Untyped, it takes the column's own type. The session is in UTC, as the slices are.
            first = datetime.fromtimestamp(start * _HOUR_SECONDS, UTC).replace(tzinfo=None).isoformat()
            return SQL("{} >= {}").format(self._cursor, first)
        return SQL("{} >= {}").format(self._cursor, start * _IDS_PER_SLICE)


@contextmanager
def open_table(source: Source, timeout_seconds: int = 0) -> Iterator[SourceTable]:
    """Raises UserError or Unavailable, with a message that holds no part of the URL."""
    with closing(_connect(source)) as connection:
        connection.read_only, connection.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
        with _explained():
            connection.execute("set local timezone = 'UTC'; set local jit = off")
            if timeout_seconds:
                connection.execute(SQL("set local statement_timeout = {}").format(timeout_seconds * 1000))
            table = SourceTable(connection, source)
        yield table


def _connect(source: Source) -> Connection:
    url = os.environ.get(source.url_env or "")
    if not url:
        raise UserError(f"{source.url_env} is not set. Set it to postgresql://user:password@host:5432/database.")
    try:
        settings: Row = {"connect_timeout": 10, "application_name": "baremo"} | conninfo_to_dict(url)
        settings["client_encoding"] = "UTF8"
        return psycopg.connect(**settings, prepare_threshold=None)
    except psycopg.OperationalError as error:
        # The driver quotes the host and user, and a password with an unescaped @ ends up in the host.
        last = str(error).strip().splitlines()[0].rpartition("failed: ")[2]
        cause = re.sub(r"""["'].*["']""", "…", last)
        raise Unavailable(f"Cannot connect: {cause}. Check the server and {source.url_env}.") from None
    except psycopg.Error, UnicodeError:
        raise UserError(f"{source.url_env} is not a Postgres URL. Write postgresql://user:password@host/db.") from None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except psycopg.errors.QueryCanceled:
        raise Unavailable("Its query took too long. Index the `cursor` column.") from None
    except psycopg.OperationalError:
        raise Unavailable("The connection to it was lost. The next run tries again.") from None
    except psycopg.Error as error:
        raise UserError(f"Postgres says: {error.diag.message_primary}. Mend its entry in baremo.yaml.") from None


def _relation(connection: Connection, source: Source) -> Composable:
    query: Composable
    if source.preset:
        preset = SQL(Path(__file__).with_name(f"{source.preset}.sql").read_text(encoding="utf-8"))
        query = preset.format(account_id=source.account_id, inbox_ids=Literal(list(source.inbox_ids)))
    elif source.query:
        query = SQL(source.query.rstrip("; \n"))
    else:
        query = SQL("table " + value(connection, "select %s::regclass::text", [source.table]))
    return SQL("({}\n) as source").format(query)


def _columns(source: Source, names: list[str]) -> tuple[list[str], str]:
    """The columns to read, and the cursor."""
    mapping = Mapping(source)
    if fault := mapping.lacks(names):
        raise UserError(f"Its columns cannot be read: {fault}.")
    fields = mapping.known_columns(names)
    # Rows are read in parts and more than once, so each must say which message it is.
    ids = ["conversation_id", "id"] if "messages" in fields else ["message_id"]
    if fields.keys().isdisjoint(ids):
        raise UserError(f"Its rows need an id. Name that column under `columns`, such as `{ids[0]}: id`.")
    wanted = source.cursor or fields.get("sent_at") or ""
    cursor = next((name for name in names if keyword(name) == keyword(wanted)), None)
    if cursor is None:
        raise UserError(f"Set `cursor` to a time or a serial id among its columns: {', '.join(names)}.")
    return list(dict.fromkeys(fields.values())), cursor
