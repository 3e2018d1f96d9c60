"""Brings together what a file says about each conversation, in flat memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby, islice

import msgspec

from baremo.merging import Excerpt

_MOST_ROWS_AT_ONCE = 1000
_decode = msgspec.msgpack.Decoder(list[Excerpt]).decode


def by_conversation(excerpts: Iterable[Excerpt], batch_bytes: int) -> Iterator[list[list[Excerpt]]]:
    """Batches of conversations, sorted by workspace and id, each with its excerpts in file order."""
    # A nameless SQLite database spills to a private temporary file, and sorts on disk.
    with closing(sqlite3.connect("")) as spool:
        spool.executescript(
            "pragma journal_mode = off; pragma page_size = 32768; create table runs (workspace, id, data)"
        )
        spool.executemany("insert into runs values (?, ?, ?)", _runs(excerpts))
        spool.execute("create index by_conversation on runs (workspace, id)")
        batch: list[list[Excerpt]] = []
        size = 0
        ordered = spool.execute("select workspace, id, data from runs order by workspace, id, rowid")
        for (workspace, _), runs in groupby(ordered, key=lambda run: run[:2]):
            if batch and (size >= batch_bytes or batch[0][0].workspace != workspace):
                yield batch
                batch, size = [], 0
            batch.append([])
            for *_, data in runs:
                batch[-1] += _decode(data)
                size += len(data)
        if batch:
            yield batch


def _runs(excerpts: Iterable[Excerpt]) -> Iterator[tuple[str, str, bytes]]:
    for key, neighbours in groupby(excerpts, key=lambda excerpt: (excerpt.workspace, excerpt.conversation_id)):
        while run := list(islice(neighbours, _MOST_ROWS_AT_ONCE)):
            yield *key, msgspec.msgpack.encode(run)
