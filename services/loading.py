"""Loads transcripts. A file goes in as one transaction, so nothing in it is graded until all of it is in."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psycopg

from baremo.errors import UserError
from baremo.merging import Excerpt, merge
from baremo.planning import checks_on_arrival, plan_conversation
from baremo.readers import format_of, read_file
from baremo.readers.placement import Placement
from baremo.readers.values import BadRow, Rejection
from baremo.text import counted, storable
from baremo.transcript import Conversation
from baremo.work import Work
from services.grouping import by_conversation
from services.session import Session
from warehouse import changes, loads, transcripts, work
from warehouse.connection import Lock, lock_until_commit

BATCH_BYTES = 2 * 2**20
EXAMPLES = 5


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

    @property
    def went_wrong(self) -> bool:
        return bool(self.error or self.rejected)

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
        if self.rejected:
            lines.append(f"  {counted(self.rejected, 'row')} set aside in baremo_raw.rejected_rows:")
            lines += [f"    line {rejection.line}: {rejection.cause}" for rejection in self.examples]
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
    on_progress: Callable[[int], None] = lambda messages: None,
) -> LoadReport:
    name, stamp = file_name(path), file_stamp(path)
    try:
        items = read_file(path, format_of(path, file_format), placement)
        return load(session, name, stamp, items, placement, on_progress)
    except UserError as error:
        loads.begin_load(session.connection, name, stamp, session.clock.now(), storable(str(error)))
        return LoadReport(name, error=str(error))


def load(
    session: Session,
    name: str,
    stamp: str,
    items: Iterable[Excerpt | Rejection],
    placement: Placement,
    on_progress: Callable[[int], None] = lambda messages: None,
) -> LoadReport:
    connection = session.connection
    with connection.transaction():
        lock_until_commit(connection, Lock.CATALOG, shared=True)
        loader = _Loader(session, placement, name, stamp)
        for batch in by_conversation(loader.without_rejections(items), BATCH_BYTES):
            loader.store(batch)
            on_progress(loader.report.roles.total())
        report = loader.finish()
    loads.refresh_statistics(connection, report.changed_conversations)
    return report


class _Loader:
    def __init__(self, session: Session, placement: Placement, name: str, stamp: str) -> None:
        self.connection, self.placement = session.connection, placement
        self.catalog, self.now = session.catalog(), session.clock.now()
        self.report = LoadReport(name)
        self.load_id = loads.begin_load(self.connection, name, stamp, self.now)

    def without_rejections(self, items: Iterable[Excerpt | Rejection]) -> Iterator[Excerpt]:
        rejections = []
        for item in items:
            if isinstance(item, Excerpt):
                yield item
                continue
            rejections.append(item)
            if len(rejections) >= 1000:
                self._set_aside(rejections)
                rejections = []
        self._set_aside(rejections)

    def store(self, batch: list[list[Excerpt]]) -> None:
        while True:
            # Another load may create one of these conversations first. It is then merged on the next pass.
            with suppress(_LostRace):
                return self._store(batch)

    def finish(self) -> LoadReport:
        counts = {name: number for name, number in vars(self.report).items() if isinstance(number, int)}
        loads.finish_load(self.connection, self.load_id, counts | {"roles": dict(self.report.roles)})
        return self.report

    def _store(self, batch: list[list[Excerpt]]) -> None:
        connection, workspace = self.connection, batch[0][0].workspace
        keys = transcripts.lock_known(connection, workspace, [excerpts[0].conversation_id for excerpts in batch])
        stored = transcripts.read_conversations(connection, keys)
        by_id = {conversation.id: conversation for conversation in stored.values()}
        new_keys = iter(transcripts.new_keys(connection, len(batch) - len(stored)))
        changed, accepted = [], []
        rejections: list[Rejection] = []
        for excerpts in batch:
            before = by_id.get(excerpts[0].conversation_id)
            agent, own = self._of_one_agent(excerpts, before, rejections)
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
            )
            merged = merge(start, own, self.now, self.catalog.waits.history_after)
            accepted.append(own)
            if merged != before:
                changed.append(merged)
        try:
            with connection.transaction():
                transcripts.write_conversations(connection, changed, stored)
        except psycopg.errors.UniqueViolation as error:
            if error.diag.table_name != "conversations":
                raise
            raise _LostRace from None
        self._plan(changed, stored)
        self._set_aside(rejections)
        self._count(accepted, changed, stored)

    def _of_one_agent(
        self, excerpts: list[Excerpt], known: Conversation | None, rejections: list[Rejection]
    ) -> tuple[str | None, list[Excerpt]]:
        """The conversation's agent, and the excerpts that do not contradict it."""
        try:
            named = (excerpt.agent for excerpt in excerpts if excerpt.agent)
            agent = known.agent if known else next(named, None) or self.placement.default_agent(excerpts[0].workspace)
        except BadRow as fault:
            rejections += [Rejection.of(excerpt.line, str(fault), excerpt.messages) for excerpt in excerpts]
            return None, []
        own = []
        for excerpt in excerpts:
            if (excerpt.agent or self.placement.agent) in (None, agent) or (not known and not excerpt.agent):
                own.append(excerpt)
            else:
                cause = (
                    f"conversation {excerpt.conversation_id!r} belongs to the agent {agent!r}; give this one "
                    "an id of its own or, for a message that another agent wrote, use `author_agent`"
                )
                rejections.append(Rejection.of(excerpt.line, cause, excerpt.messages))
        return agent, own

    def _plan(self, changed: list[Conversation], stored: dict[int, Conversation]) -> None:
        known: dict[int, list[Work]] = defaultdict(list)
        for item in work.of_conversations(self.connection, [c.key for c in changed if c.key in stored], lock=True):
            known[item.conversation_key].append(item)
        planned = [item for c in changed for item in plan_conversation(c, known[c.key], self.catalog, self.now)]
        planned += [item for c in changed for item in checks_on_arrival(c, stored.get(c.key), self.catalog, self.now)]
        work.write_work(self.connection, planned)
        changes.note_conversations(self.connection, [conversation.key for conversation in changed])

    def _set_aside(self, rejections: list[Rejection]) -> None:
        loads.set_aside(self.connection, self.load_id, self.report.file, rejections)
        self.report.rejected += len(rejections)
        self.report.examples = sorted(self.report.examples + rejections)[:EXAMPLES]

    def _count(
        self, accepted: list[list[Excerpt]], changed: list[Conversation], stored: dict[int, Conversation]
    ) -> None:
        report = self.report
        report.conversations += len(accepted)
        report.changed_conversations += len(changed)
        report.roles.update(m.role for excerpts in accepted for excerpt in excerpts for m in excerpt.messages)
        for conversation in changed:
            before = stored.get(conversation.key)
            report.new_conversations += before is None
            report.new_messages += len(conversation.turns) - len(before.turns if before else ())
            if before:
                now = {turn.message.id: turn.message for turn in conversation.turns}
                report.edited_messages += sum(now[turn.message.id] != turn.message for turn in before.turns)


class _LostRace(Exception):
    pass
