"""Brings together the items that share a key, in flat memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby

Key = tuple[str, str]


class Spool:
    def __init__(self) -> None:
        # A nameless SQLite database spills to a private temporary file, and sorts on disk.
        self._database = sqlite3.connect("")
        self._database.executescript(
            "pragma journal_mode = off; pragma page_size = 32768; create table items (major, minor, data)"
        )

    def add(self, items: Iterable[tuple[str, str, bytes]]) -> None:
        self._database.executemany("insert into items values (?, ?, ?)", items)

    def groups(self) -> Iterator[tuple[Key, Iterator[bytes]]]:
        """Sorted by key, each with its items in the order that they were added."""
        self._database.execute("create index by_key on items (major, minor)")
        ordered = self._database.execute("select major, minor, data from items order by major, minor, rowid")
        for key, rows in groupby(ordered, key=lambda row: row[:2]):
            yield key, (row[2] for row in rows)

    def close(self) -> None:
        self._database.close()
