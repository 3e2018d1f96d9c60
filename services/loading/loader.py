"""The steps of one load, inside its transaction. Each batch is held, merged and written."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from baremo.admission import of_one_agent, too_large
from baremo.losses import Arrival, settlement
from baremo.merging import Excerpt, merge
from baremo.planning import checks_on_arrival, plan_conversation
from baremo.readers import Item
from baremo.readers.limits import MAX_CONVERSATION_MESSAGES
from baremo.readers.placement import Placement
from baremo.readers.values import Note, Rejection
from baremo.splitting import split_thread
from baremo.text import counted
from baremo.transcript import Conversation
from baremo.work import Work
from services.loading.grouping import Batch
from services.loading.report import LoadReport
from services.screening import Screen
from services.session import Session
from warehouse import batches, changes, loads, rejections, threads, transcripts, work
from warehouse.connection import Lock, lock_until_commit

_REJECTIONS_AT_ONCE = 200


class Origin(NamedTuple):
    """Where a load comes from."""

    name: str
    is_full_copy: bool  # It is all that its origin holds, as a file is and a posted message is not.
    stamp: str | None = None


class Held(NamedTuple):
    """A batch, with what is stored of it. No other load can change that until this one commits."""

    batch: Batch
    conversations: list[list[Excerpt]]  # Less what was erased, and with threads split.
    stored: dict[int, Conversation]
    new_keys: list[int]


class Merged(NamedTuple):
    held: Held
    arrivals: list[Arrival]
    rejected: list[Rejection]
    first_work: dict[int, list[Work]]  # Of the new conversations.


class Loader:
    def __init__(self, session: Session, placement: Placement, origin: Origin) -> None:
        self.connection, self.placement, self.origin = session.connection, placement, origin
        self.catalog, self.now = session.catalog(), session.clock.now()
        self.report, self.screen = LoadReport(origin.name), Screen(self.connection)
        self.load_id = loads.begin_load(self.connection, origin.name, origin.stamp, placement.digest, self.now)

    def excerpts_of(self, items: Iterable[Item]) -> Iterator[Excerpt]:
        """Sets the rejections aside. Each leaves an empty excerpt, so that its conversation is planned again."""
        rejected = []
        for item in items:
            if isinstance(item, Excerpt):
                yield item
            elif isinstance(item, Note):
                self.report.notes.append(item)
            else:
                rejected.append(item)
                if item.workspace and item.conversation_id:
                    yield Excerpt(item.line, item.workspace, item.conversation_id, None, [])
                if len(rejected) >= _REJECTIONS_AT_ONCE:
                    self._set_aside(rejected)
                    rejected = []
        self._set_aside(rejected)

    def hold(self, batch: Batch) -> Held:
        workspace, ids, gap = batch.workspace, list(batch.conversations), self.placement.source.split_gap
        self._set_aside(batch.too_large)
        if self.report.rejected:
            rejections.place(self.connection, self.load_id, workspace, ids)
        screened = self.screen.conversations(list(batch.conversations.values()), splits_threads=gap is not None)
        conversations = [own for excerpts in screened if (own := [e for e in excerpts if e.messages or e.ends])]
        if gap and conversations:
            lock_until_commit(self.connection, Lock.THREADS, workspace)  # Or two loads might each start the next part.
            parts = threads.parts_of(self.connection, workspace, ids)
            conversations = [
                part
                for own in conversations
                for part in split_thread(own, parts[own[0].conversation_id], gap, self.now)
            ]
        # Those that only lost a row are locked in order with the rest, or loads could deadlock.
        if self.report.rejected:
            threads.lock_all(self.connection, workspace, ids)
        return self._with_stored(batch, conversations)

    def merge(self, held: Held) -> Merged:
        """Makes no query, so that it can run while another batch is written."""
        workspace, catalog = held.batch.workspace, self.catalog
        by_id, new_keys = {conversation.id: conversation for conversation in held.stored.values()}, iter(held.new_keys)
        history_after, zones = catalog.waits.history_after, catalog.every_zone[workspace]
        merged = Merged(held, [], [], {})
        for excerpts in held.conversations:
            before = by_id.get(excerpts[0].conversation_id)
            agent, own, rejected = of_one_agent(excerpts, before, self.placement)
            merged.rejected.extend(rejected)
            if agent is None or not own:
                continue
            after = merge(before or self._empty(next(new_keys), own[0], agent), own, self.now, history_after, zones)
            if len(after.turns) > MAX_CONVERSATION_MESSAGES:
                merged.rejected.append(too_large(own[0]))
                continue
            merged.arrivals.append(Arrival(own, before, after, is_change=after != before))
            if before is None:
                merged.first_work[after.key] = self._plan(after, None, [])
        return merged

    def write(self, merged: Merged) -> None:
        connection, held = self.connection, merged.held
        while not transcripts.create(connection, [a.after for a in merged.arrivals if a.before is None]):
            # Another load has created one of these first, so it is merged with that.
            held = self._with_stored(held.batch, held.conversations)
            merged = self.merge(held)
        changed = {arrival.after.key: arrival.after for arrival in merged.arrivals if arrival.is_change}
        transcripts.write_changes(connection, changed.values(), held.stored)
        self._set_aside(merged.rejected)
        affected = self._settle_losses(held.batch, merged.arrivals)
        before = held.stored | {key: conversation for key, conversation in affected.items() if key not in changed}
        edited = {key: conversation for key, conversation in changed.items() if key in before}
        planned = merged.first_work | self._plan_again(edited | affected, before)
        work.write_work(connection, [item for items in planned.values() for item in items])
        changes.note_conversations(connection, planned)
        self.report.count_arrivals(merged.arrivals)

    def finish(self) -> LoadReport:
        report = self.report
        if self.origin.is_full_copy:
            rejections.drop_unplaced(self.connection, self.load_id, report.file)
        if self.screen.left_out:
            report.notes.append(f"left out {counted(self.screen.left_out, 'message')} that had been erased")
        elif not (report.conversations or report.rejected):
            report.notes.append("it holds no messages")
        counts = {name: number for name, number in vars(report).items() if isinstance(number, int)}
        # The data checks ask for both sides of a conversation, which one posted message cannot have.
        needs_check = self.origin.is_full_copy or report.went_wrong
        loads.finish_load(self.connection, self.load_id, counts | {"roles": dict(report.roles)}, needs_check)
        return report

    def _with_stored(self, batch: Batch, conversations: list[list[Excerpt]]) -> Held:
        ids = [excerpts[0].conversation_id for excerpts in conversations]
        keys = transcripts.lock_known(self.connection, batch.workspace, ids)
        stored = transcripts.read_conversations(self.connection, keys)
        return Held(batch, conversations, stored, transcripts.new_keys(self.connection, len(ids) - len(stored)))

    def _empty(self, key: int, first: Excerpt, agent: str) -> Conversation:
        current = self.catalog.current(first.workspace, agent)
        version = current.number if current else None
        return Conversation(
            key, first.workspace, first.conversation_id, agent, self.now, version, thread_id=first.thread_id
        )

    def _settle_losses(self, batch: Batch, arrivals: list[Arrival]) -> dict[int, Conversation]:
        """Drop the rejections that this load mends. Returns, as they now stand, the conversations to plan for it."""
        connection = self.connection
        losses = rejections.of_conversations(connection, batch.workspace, list(batch.conversations))
        if not losses:
            return {}
        settled = settlement(losses, arrivals, self.load_id, self.origin.name, self.origin.is_full_copy)
        rejections.settle(connection, settled.gone, settled.accepted_again)
        return transcripts.read_conversations(
            connection, threads.lock_all(connection, batch.workspace, settled.affected)
        )

    def _plan_again(self, after: dict[int, Conversation], before: dict[int, Conversation]) -> dict[int, list[Work]]:
        known: dict[int, list[Work]] = defaultdict(list)
        for item in work.of_conversations(self.connection, [key for key in after if key in before], lock=True):
            known[item.conversation_key].append(item)
        batches.keep_as_sent(self.connection, [before[key] for key in known if any(w.in_batch for w in known[key])])
        return {key: self._plan(conversation, before.get(key), known[key]) for key, conversation in after.items()}

    def _plan(self, conversation: Conversation, before: Conversation | None, known: list[Work]) -> list[Work]:
        checks = checks_on_arrival(conversation, before, self.catalog, self.now)
        return plan_conversation(conversation, known, self.catalog, self.now) + checks

    def _set_aside(self, rejected: list[Rejection]) -> None:
        rejected = self.screen.rejections(rejected)
        rejections.set_aside(self.connection, self.load_id, self.report.file, rejected)
        self.report.count_rejections(rejected)
