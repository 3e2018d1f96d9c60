"""Loads transcripts. A file goes in as one transaction, so nothing in it is graded until all of it is in."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import psycopg

from baremo.errors import UserError
from baremo.losses import Arrival, is_mended
from baremo.merging import CARRIED, Excerpt, merge
from baremo.planning import checks_on_arrival, plan_conversation
from baremo.readers import Item, read_content, read_file
from baremo.readers.limits import MAX_CONVERSATION_BYTES, MAX_CONVERSATION_MESSAGES, MB
from baremo.readers.placement import Placement
from baremo.readers.values import BadRow, Note, Rejection
from baremo.splitting import split_thread
from baremo.text import counted, storable
from baremo.transcript import Conversation
from baremo.work import Work
from services.grouping import by_conversation
from services.screening import Screen
from services.session import Session
from warehouse import batches, changes, loads, rejections, threads, transcripts, work
from warehouse.connection import Lock, lock_until_commit

BATCH_BYTES = 2 * 2**20
EXAMPLES = 5

Progress = Callable[[int], None]


class Origin(NamedTuple):
    """Where a load comes from."""

    name: str
    is_full_copy: bool  # It is all that its origin holds, as a file is and a posted message is not.
    stamp: str | None = None


@dataclass
class LoadReport:
    file: str
    error: str | None = None
    conversations: int = 0
    new_conversations: int = 0
    changed_conversations: int = 0
    new_messages: int = 0
    edited_messages: int = 0
    roles: Counter[str] = field(default_factory=Counter)  # Of every message read, new or not.
    rejected: int = 0
    examples: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    latest: Conversation | None = field(default=None, repr=False)  # The last one that it touched.

    @property
    def went_wrong(self) -> bool:
        return bool(self.error or self.rejected)

    @property
    def counts(self) -> str:
        """For logs, which erasure does not reach: a cause or an error may repeat what a visitor wrote."""
        if self.error:
            return "A file or source was not loaded. `baremo status` says why."
        rejected = f" {counted(self.rejected, 'row')} set aside: see `baremo rejected`." if self.rejected else ""
        return f"{counted(self.conversations, 'conversation')}, {counted(self.new_messages, 'new message')}.{rejected}"

    def describe(self) -> str:
        name = Path(self.file).name
        if self.error:
            return f"{name} was not loaded. {self.error}"
        roles = dict.fromkeys(("visitor", "agent"), 0) | self.roles
        lines = [
            f"{name}: {counted(self.conversations, 'conversation')} ({self.new_conversations:,} new), "
            f"{counted(self.roles.total(), 'message')} ({self.new_messages:,} new, {self.edited_messages:,} edited)",
            "  by role: " + ", ".join(f"{role} {count:,}" for role, count in roles.items()),
        ]
        lines += [f"  {note}" for note in self.notes]
        if self.rejected:
            lines.append(f"  {counted(self.rejected, 'row')} set aside in baremo_raw.rejected_rows:")
            lines += [f"    line {rejection.line}: {rejection.cause}" for rejection in self.examples]
            lines.append("  A conversation that lost a row is not graded. `baremo rejected` says how to go on.")
        return "\n".join(lines)


def file_stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_size}:{status.st_mtime_ns}"


def file_name(path: Path) -> str:
    return str(storable(str(path.resolve())))


def load_file(
    session: Session,
    path: Path,
    placement: Placement,
    file_format: str | None = None,
    on_progress: Progress = lambda messages: None,
) -> LoadReport:
    origin = Origin(file_name(path), is_full_copy=True, stamp=file_stamp(path))
    try:
        placement = placement.for_file(path.absolute())
        return load(session, origin, read_file(path, file_format, placement), placement, on_progress)
    except UserError as error:
        return refuse(session, origin, error)


def load_body(
    session: Session, body: bytes, placement: Placement, sender: str = "posted", file_format: str | None = None
) -> LoadReport:
    """Load bytes in any format that a file can have. Many may run at once, each with a session of its own."""
    origin = Origin(storable(sender), is_full_copy=False)
    try:
        return load(session, origin, read_content(sender, body, file_format, placement), placement)
    except UserError as error:
        return refuse(session, origin, error)


def load(
    session: Session,
    origin: Origin,
    items: Iterable[Item],
    placement: Placement,
    on_progress: Progress = lambda messages: None,
) -> LoadReport:
    connection = session.connection
    with connection.transaction():
        lock_until_commit(connection, Lock.CATALOG, shared=True)
        loader = _Loader(session, placement, origin)
        for batch in by_conversation(loader.excerpts_of(items), BATCH_BYTES, loader.refuse_too_large):
            loader.store(batch)
            on_progress(loader.report.roles.total())
        report = loader.finish()
    loads.refresh_statistics(connection, report.changed_conversations)
    return report


def refuse(session: Session, origin: Origin, error: Exception) -> LoadReport:
    """Record that nothing could be loaded, for `baremo status` to show."""
    cause, settings = storable(str(error)), Placement(session.project.settings).digest
    loads.begin_load(session.connection, origin.name, origin.stamp, settings, session.clock.now(), cause)
    return LoadReport(origin.name, error=cause)


class _Loader:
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
                if len(rejected) >= 1000:
                    self._set_aside(rejected)
                    rejected = []
        self._set_aside(rejected)

    def refuse_too_large(self, first: Excerpt) -> None:
        self._set_aside([_too_large(first)])

    def store(self, batch: list[list[Excerpt]]) -> None:
        workspace, ids = batch[0][0].workspace, [excerpts[0].conversation_id for excerpts in batch]
        if self.report.rejected:
            rejections.place(self.connection, self.load_id, workspace, ids)
        batch = self.screen.conversations(batch, splits_threads=self.placement.source.split_gap is not None)
        batch = self._split([own for excerpts in batch if (own := [e for e in excerpts if e.messages or e.ends])])
        if (
            self.report.rejected
        ):  # Those that only lost a row are locked in order with the rest, or loads could deadlock.
            threads.lock_all(self.connection, workspace, ids)
        while True:
            # Another load may create one of these conversations first. It is then merged on the next pass.
            with suppress(_LostRace):
                return self._store(workspace, ids, batch)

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

    def _split(self, batch: list[list[Excerpt]]) -> list[list[Excerpt]]:
        gap = self.placement.source.split_gap
        if gap is None or not batch:
            return batch
        workspace = batch[0][0].workspace
        lock_until_commit(self.connection, Lock.THREADS, workspace)  # Or two loads might each start the next part.
        parts = threads.parts_of(self.connection, workspace, [excerpts[0].conversation_id for excerpts in batch])
        return [
            own
            for excerpts in batch
            for own in split_thread(excerpts, parts[excerpts[0].conversation_id], gap, self.now)
        ]

    def _store(self, workspace: str, source_ids: list[str], batch: list[list[Excerpt]]) -> None:
        connection = self.connection
        keys = transcripts.lock_known(connection, workspace, [excerpts[0].conversation_id for excerpts in batch])
        stored = transcripts.read_conversations(connection, keys)
        by_id = {conversation.id: conversation for conversation in stored.values()}
        new_keys = iter(transcripts.new_keys(connection, len(batch) - len(stored)))
        changed, accepted = [], []
        rejected: list[Rejection] = []
        for excerpts in batch:
            before = by_id.get(excerpts[0].conversation_id)
            agent, own = self._of_one_agent(excerpts, before, rejected)
            if agent is None or not own:
                continue
            current = self.catalog.current(workspace, agent)
            start = before or Conversation(
                next(new_keys),
                workspace,
                own[0].conversation_id,
                agent,
                self.now,
                current.number if current else None,
                thread_id=own[0].thread_id,
            )
            merged = merge(start, own, self.now, self.catalog.waits.history_after, self.catalog.every_zone[workspace])
            if len(merged.turns) > MAX_CONVERSATION_MESSAGES:
                rejected.append(_too_large(own[0]))
                continue
            accepted.append(Arrival(own, before, merged))
            if merged != before:
                changed.append(merged)
        try:
            with connection.transaction():
                transcripts.write_conversations(connection, changed, stored)
        except psycopg.errors.UniqueViolation as error:
            if error.diag.table_name != "conversations":
                raise
            raise _LostRace from None
        self._set_aside(rejected)
        affected = self._settle_losses(workspace, source_ids, accepted, changed)
        planned = {conversation.key: conversation for conversation in changed}
        unchanged = {key: conversation for key, conversation in affected.items() if key not in planned}
        self._plan(list((planned | affected).values()), stored | unchanged)
        self._count(accepted, changed, stored)

    def _settle_losses(
        self, workspace: str, source_ids: list[str], accepted: list[Arrival], changed: list[Conversation]
    ) -> dict[int, Conversation]:
        """Drop the rejections that this load mends. Returns, as they now stand, the conversations to plan for it."""
        losses = rejections.of_conversations(self.connection, workspace, source_ids)
        if not losses:
            return {}
        arrivals = defaultdict(list)
        for arrival in accepted:
            arrivals[arrival.after.thread_id or arrival.after.id].append(arrival)
        earlier = [loss for loss in losses if loss.load_id != self.load_id]
        repeated = {loss.content_digest for loss in losses if loss.load_id == self.load_id}
        given_up = {loss.content_digest for loss in earlier if loss.is_accepted}
        accepted_again = {
            loss.id for loss in losses if loss.load_id == self.load_id and loss.content_digest in given_up
        }
        gone = {
            loss.id
            for loss in earlier
            if loss.content_digest in repeated
            or is_mended(loss, arrivals[loss.conversation_id], self.origin.name, self.origin.is_full_copy)
        }
        rejections.settle(self.connection, gone, accepted_again)
        held_before = {loss.conversation_id for loss in earlier if not loss.is_accepted}
        settled = gone | accepted_again
        held = {loss.conversation_id for loss in losses if not loss.is_accepted and loss.id not in settled}
        affected = (held ^ held_before) | (held & {c.thread_id or c.id for c in changed})
        return transcripts.read_conversations(self.connection, threads.lock_all(self.connection, workspace, affected))

    def _of_one_agent(
        self, excerpts: list[Excerpt], known: Conversation | None, rejected: list[Rejection]
    ) -> tuple[str | None, list[Excerpt]]:
        """The conversation's agent, and the excerpts that do not contradict it."""
        try:
            named = (excerpt.agent for excerpt in excerpts if excerpt.agent)
            agent = known.agent if known else next(named, None) or self.placement.default_agent(excerpts[0].workspace)
        except BadRow as fault:
            rejected += [Rejection.of_excerpt(row, str(fault)) for excerpt in excerpts for row in excerpt.rows()]
            return None, []
        own, others = [], []
        for excerpt in excerpts:
            if (excerpt.agent or self.placement.agent) in (None, agent) or (not known and not excerpt.agent):
                own.append(excerpt)
            else:
                cause = (
                    f"conversation {excerpt.conversation_id!r} belongs to the agent {agent!r}; give this one "
                    "an id of its own or, for a message that another agent wrote, use `author_agent`"
                )
                others += [Rejection.of_excerpt(row, cause) for row in excerpt.rows()]
        # With no row in common, these are of another conversation that has the same id, and this one has lost nothing.
        rejected += others if own else [rejection._replace(workspace=None) for rejection in others]
        return agent, own

    def _plan(self, changed: list[Conversation], stored: dict[int, Conversation]) -> None:
        known: dict[int, list[Work]] = defaultdict(list)
        for item in work.of_conversations(self.connection, [c.key for c in changed if c.key in stored], lock=True):
            known[item.conversation_key].append(item)
        batches.keep_as_sent(self.connection, [stored[key] for key in known if any(w.in_batch for w in known[key])])
        planned = [item for c in changed for item in plan_conversation(c, known[c.key], self.catalog, self.now)]
        planned += [item for c in changed for item in checks_on_arrival(c, stored.get(c.key), self.catalog, self.now)]
        work.write_work(self.connection, planned)
        changes.note_conversations(self.connection, [conversation.key for conversation in changed])

    def _set_aside(self, rejected: list[Rejection]) -> None:
        rejected = self.screen.rejections(rejected)
        rejections.set_aside(self.connection, self.load_id, self.report.file, rejected)
        rows = [rejection for rejection in rejected if not rejection.is_copy]
        self.report.rejected += len(rows)
        self.report.examples = sorted(self.report.examples + rows, key=lambda row: row.line)[:EXAMPLES]

    def _count(self, accepted: list[Arrival], changed: list[Conversation], stored: dict[int, Conversation]) -> None:
        report = self.report
        report.conversations += len(accepted)
        report.latest = accepted[-1].after if accepted else report.latest
        report.changed_conversations += len(changed)
        report.roles.update(
            [
                message.role
                for arrival in accepted
                for excerpt in arrival.excerpts
                for message in excerpt.messages
                if CARRIED not in message.id or message.id in arrival.message_ids
            ]
        )
        for conversation in changed:
            if (before := stored.get(conversation.key)) is None:
                report.new_conversations += 1
                report.new_messages += len(conversation.turns)
                continue
            known = {turn.message.id: turn.message for turn in before.turns}
            for turn in conversation.turns:
                report.new_messages += turn.message.id not in known
                report.edited_messages += known.get(turn.message.id, turn.message) != turn.message


def _too_large(first: Excerpt) -> Rejection:
    cause = (
        f"conversation {first.conversation_id!r} is over the limit of {MAX_CONVERSATION_MESSAGES:,} messages or "
        f"{MAX_CONVERSATION_BYTES // MB} MB, so none of its rows here were loaded; check the `conversation_id` "
        "column, or set `split_after`"
    )
    return Rejection.of_excerpt(first.rows()[0], cause)._replace(message_id=None, text_digest=None)


class _LostRace(Exception):
    pass
