"""Brings together what a file says about each conversation, in flat memory."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

import msgspec

from baremo.admission import too_large
from baremo.merging import Excerpt
from baremo.readers.limits import MAX_CONVERSATION_BYTES, MB
from baremo.readers.spool import Spool
from baremo.readers.values import Rejection

BATCH_BYTES = 2 * MB
BATCH_CONVERSATIONS = 1000
_BYTES_PER_ROW = 150  # Once decoded, even an empty row takes room.
_decode = msgspec.msgpack.Decoder(list[Excerpt]).decode


@dataclass
class Batch:
    """Some conversations of one workspace."""

    workspace: str
    conversations: dict[str, list[Excerpt]] = field(default_factory=dict)  # By the source's id, each in file order.
    too_large: list[Rejection] = field(default_factory=list)
    size: int = 0

    @property
    def is_full(self) -> bool:
        return self.size >= BATCH_BYTES or len(self.conversations) >= BATCH_CONVERSATIONS

    def add(self, conversation_id: str, lists: Iterable[bytes]) -> None:
        excerpts = self.conversations[conversation_id] = []
        most = self.size + MAX_CONVERSATION_BYTES
        for data in lists:
            decoded = _decode(data)
            excerpts += decoded
            self.size += len(data) + _BYTES_PER_ROW * len(decoded)
            if self.size > most:
                self.too_large.append(too_large(excerpts[0]))
                excerpts[:] = [Excerpt(excerpts[0].line, self.workspace, conversation_id, None, [])]
                return


def by_conversation(excerpts: Iterable[Excerpt]) -> Iterator[Batch]:
    """Sorted by workspace and id, so that all loads take their locks in one order."""
    with closing(Spool(msgspec.msgpack.Encoder().encode)) as spool:
        for excerpt in excerpts:
            spool.add((excerpt.workspace, excerpt.conversation_id), excerpt)
        batch = None
        for (workspace, conversation_id), lists in spool.groups():
            if batch and (batch.is_full or batch.workspace != workspace):
                yield batch
                batch = None
            batch = batch or Batch(workspace)
            batch.add(conversation_id, lists)
        if batch:
            yield batch
