"""Brings together the items that share a key, in flat memory."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from msgspec import Raw

from baremo.readers.limits import MB

Key = tuple[str, str]

HELD_BYTES = 16 * MB
_BYTES_PER_ITEM = 200  # Python's own, besides the item's content.


class Spool:
    """Items wait in memory, and go to disk as one list for each key. `encode` is one of msgspec's."""

    def __init__(self, encode: Callable[[Any], bytes]) -> None:
        self._encode = encode
        self._held: dict[Key, list[Raw]] = defaultdict(list)
        self._held_bytes = 0
        # A nameless SQLite database spills to a private temporary file. Its cache holds a page of each sorted run.
        self._database = sqlite3.connect("")
        self._database.executescript("""
            pragma journal_mode = off; pragma page_size = 16384; pragma cache_size = -32000;
            create table lists (major, minor, data)
        """)

    def add(self, key: Key, item: Any) -> None:
        data = self._encode(item)
        self._held[key].append(Raw(data))
        self._held_bytes += len(data) + _BYTES_PER_ITEM
        if self._held_bytes >= HELD_BYTES:
            self._write_run()

    def groups(self) -> Iterator[tuple[Key, Iterator[bytes]]]:
        """Sorted by key, each with encoded lists of its items, in the order that they were added."""
        self._write_run()
        self._database.execute("create index by_key on lists (major, minor)")
        ordered = self._database.execute("select major, minor, data from lists order by major, minor, rowid")
        for key, rows in groupby(ordered, key=itemgetter(0, 1)):
            yield key, map(itemgetter(2), rows)

    def close(self) -> None:
        self._database.close()

    def _write_run(self) -> None:
        lists = ((*key, self._encode(self._held.pop(key))) for key in sorted(self._held))
        self._database.executemany("insert into lists values (?, ?, ?)", lists)
        self._held_bytes = 0
