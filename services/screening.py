"""Keeps what has been erased out of a load."""

from baremo.erasure import DELETED, Tombstone, mark, surviving
from baremo.merging import Excerpt
from baremo.readers.values import Rejection
from services.erasing import erase_rejected_rows
from warehouse import catalog, tombstones
from warehouse.connection import Connection


class Screen:
    """For one load. It costs one query where nothing has ever been erased."""

    def __init__(self, connection: Connection) -> None:
        self.connection, self.is_needed = connection, tombstones.any_exist(connection)
        self.left_out = 0  # Messages.

    def conversations(self, batch: list[list[Excerpt]], splits_threads: bool) -> list[list[Excerpt]]:
        """A batch of one workspace, under the ids that its source gave."""
        if not self.is_needed:
            return batch
        marks = [_marks(excerpts) for excerpts in batch]
        found = tombstones.find(self.connection, [each for own in marks for each in own])
        kept = []
        for excerpts, (source, *visitors) in zip(batch, marks, strict=True):
            messages = [message for excerpt in excerpts for message in excerpt.messages]
            stones = found.get(source, [])
            if theirs := [s for each in visitors for s in found.get(each, ()) if any(map(s.covers, messages))]:
                # Its later rows may not name the visitor again.
                stones = [*stones, theirs[0]._replace(digest=source) if splits_threads else Tombstone(source)]
                self._bury(excerpts[0], stones[-1])
            own = surviving(excerpts, stones) if stones else excerpts
            self.left_out += len(messages) - sum(len(excerpt.messages) for excerpt in own)
            kept.append(own)
        return kept

    def rejections(self, rejected: list[Rejection]) -> list[Rejection]:
        """Where a row may be a new message of a thread, it still holds its conversation back, without its words."""
        if not (self.is_needed and rejected):
            return rejected
        everywhere = list(catalog.read_workspaces(self.connection))
        rows = [mark("row", "", row.content) for row in rejected]
        sources = [
            [
                mark("conversation", name, row.conversation_id)
                for name in ([row.workspace] if row.workspace else everywhere)
            ]
            if row.conversation_id
            else []
            for row in rejected
        ]
        found = tombstones.find(self.connection, rows + [each for own in sources for each in own])
        stones = [[stone for each in own for stone in found.get(each, ())] for own in sources]
        wordless = {row.content for row, own, each in zip(rejected, stones, rows, strict=True) if own or each in found}
        return [
            row._replace(content=DELETED, cause=DELETED, text_digest=None) if row.content in wordless else row
            for row, own, each in zip(rejected, stones, rows, strict=True)
            if not any(stone.is_total or each in found for stone in own)
        ]

    def _bury(self, first: Excerpt, stone: Tombstone) -> None:
        tombstones.add(self.connection, [stone])
        erase_rejected_rows(self.connection, first.workspace, [first.conversation_id])


def _marks(excerpts: list[Excerpt]) -> list[str]:
    """The conversation's, and then its visitor's."""
    workspace = excerpts[0].workspace
    visitors = {e.details.visitor_id for e in excerpts if e.details and e.details.visitor_id}
    return [
        mark("conversation", workspace, excerpts[0].conversation_id),
        *(mark("visitor", workspace, v) for v in visitors),
    ]
