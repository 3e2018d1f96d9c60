"""Brings together what a file says about each conversation, in flat memory."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import groupby, islice
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from baremo.merging import Excerpt
from baremo.readers.limits import MAX_CONVERSATION_BYTES
from baremo.readers.spool import Spool

_MOST_ROWS_AT_ONCE = 100
_decode = msgspec.msgpack.Decoder(list[Excerpt]).decode


def by_conversation(
    excerpts: Iterable[Excerpt], batch_bytes: int, on_too_large: Callable[[Excerpt], None]
) -> Iterator[list[list[Excerpt]]]:
    """Batches of conversations, sorted by workspace and id, each with its excerpts in file order."""
    with closing(Spool()) as spool:
        spool.add(_runs(excerpts))
        batch: list[list[Excerpt]] = []
        size = 0
        for (workspace, conversation_id), runs in spool.groups():
            if batch and (size >= batch_bytes or batch[0][0].workspace != workspace):
                yield batch
                batch, size = [], 0
            own: list[Excerpt] = []
            most = size + MAX_CONVERSATION_BYTES
            for data in runs:
                own += _decode(data)
                size += len(data)
                if size > most:
                    on_too_large(own[0])
                    own = [Excerpt(own[0].line, workspace, conversation_id, None, [])]
                    break
            batch.append(own)
        if batch:
            yield batch


def _runs(excerpts: Iterable[Excerpt]) -> Iterator[tuple[str, str, bytes]]:
    for key, neighbours in groupby(excerpts, key=attrgetter("workspace", "conversation_id")):
        while run := list(islice(neighbours, _MOST_ROWS_AT_ONCE)):
            yield *key, msgspec.msgpack.encode(_joined(run))


def _joined(run: list[Excerpt]) -> list[Excerpt]:
    """One excerpt for a run of plain rows, since every later step has a cost for each excerpt."""
    first = run[0]
    for row in run:
        if (
            row.is_whole
            or row.ends
            or len(row.messages) != 1
            or row.agent != first.agent
            or row.details != first.details
        ):
            return run
    return [replace(first, messages=[row.messages[0] for row in run], lines=[row.line for row in run])]
