"""Erases a conversation or a visitor on request."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from baremo.erasure import Tombstone, covering, mark
from baremo.errors import UserError
from baremo.transcript import Conversation
from baremo.visitor_rows import VisitorRows
from services.converting import holding_words_of
from services.erasing import bury_rejected_rows, erasing, remove_echoes
from services.session import Session
from warehouse import catalog, erasure, grades, tombstones, transcripts
from warehouse.connection import Connection, Lock, Row, holding


@dataclass
class Forgotten:
    workspace: str
    conversations: list[Conversation]
    rejected_rows: int
    # What Baremo does not own, and leaves to a person.
    regression_tests: list[Path] = field(default_factory=list)
    applied_learnings: list[Row] = field(default_factory=list)


class _Found(NamedTuple):
    workspace: str
    conversations: list[Conversation]
    source_ids: set[str]  # Those under which rejected rows are held.
    rejected: set[str]  # The content of each such row.


def forget(
    session: Session, identity: str, workspace: str | None, is_visitor: bool = False, dry_run: bool = False
) -> Forgotten:
    """`identity` is a visitor's id, or that of a conversation or a whole thread. Refresh the marts afterwards."""
    connection = session.connection
    with holding(connection, Lock.MARTS), erasing(connection), connection.transaction(force_rollback=dry_run):
        workspace, conversations, sources, rejected = _find(session, identity, workspace, is_visitor)
        keys = [conversation.key for conversation in conversations]
        is_part = not is_visitor and any(c.thread_id not in (None, identity) for c in conversations)
        now = session.clock.now()
        # A visitor who comes back starts afresh, and so does a thread.
        stones = [Tombstone(mark("visitor", workspace, identity), None, now)] if is_visitor else []
        for conversation in conversations:
            span = (conversation.started_at, conversation.last_message_at) if is_part else (None, now)
            stones += covering(conversation, *span) if conversation.thread_id else covering(conversation, None, None)
        if not conversations and not is_visitor:
            stones.append(Tombstone(mark("conversation", workspace, identity)))
        tombstones.add(connection, stones)

        erasure.take_from_workers(connection, keys)
        graded = grades.of_conversations(connection, keys)
        erasure.delete_conversations(connection, keys)
        learnings = remove_echoes(
            connection, conversations, graded, keep_decided=False, other_texts=[identity, *rejected]
        )
        bury_rejected_rows(connection, rejected)
        erasure.drop_rejected_rows(connection, workspace, sources)
        erasure.delete_from_marts(connection, keys, [learning["learning_key"] for learning in learnings])
    ids = {conversation.id for conversation in conversations} or (set() if is_visitor else {identity})
    tests = [path for each in sorted(ids) for path in holding_words_of(session.project, workspace, each)]
    applied = [learning for learning in learnings if learning["status"] == "applied" and learning["lost_its_text"]]
    return Forgotten(workspace, conversations, len(rejected), tests, applied)


def _find(session: Session, identity: str, workspace: str | None, is_visitor: bool) -> _Found:
    known = list(catalog.read_workspaces(session.connection))
    if workspace and workspace not in known:
        raise UserError(f"There is no workspace {workspace!r}. Choose from {', '.join(known)}.")
    noun: Literal["visitor", "conversation"] = "visitor" if is_visitor else "conversation"
    find = _find_visitor if is_visitor else _find_conversation
    found = [find(session, name, identity) for name in ([workspace] if workspace else known)]
    buried = tombstones.find(session.connection, [mark(noun, name, identity) for name in known])
    candidates = (
        [each for each in found if each.conversations]
        or [each for each in found if each.rejected]
        or [each for each in found if mark(noun, each.workspace, identity) in buried]
    )
    if not candidates:
        hint = "" if is_visitor else " For a visitor's id, add --visitor."
        raise UserError(f"There is no {noun} {identity!r}{f' in {workspace}' if workspace else ''}.{hint}")
    if len(candidates) > 1:
        names = " and ".join(each.workspace for each in candidates)
        raise UserError(f"{names} each have a {noun} {identity!r}. Choose one with --workspace.")
    return candidates[0]


def _find_conversation(session: Session, workspace: str, identity: str) -> _Found:
    connection = session.connection
    return _gather(connection, workspace, erasure.of_source_id(connection, workspace, identity), {identity})


def _find_visitor(session: Session, workspace: str, identity: str) -> _Found:
    """The only row that names the visitor of a conversation may have been rejected."""
    connection, theirs = session.connection, VisitorRows(identity, session.project.settings.sources.values())
    rows = [row for row in erasure.rejected_like(connection, workspace, theirs.pattern) if theirs.mentions(row[0])]
    placed = {source_id for content, source_id in rows if theirs.places(content, source_id)}
    placed -= erasure.with_other_visitor(connection, workspace, identity, placed)
    found = _gather(connection, workspace, erasure.of_visitor(connection, workspace, identity, placed), placed)
    return found._replace(rejected=found.rejected | {content for content, _ in rows})


def _gather(connection: Connection, workspace: str, keys: list[int], source_ids: set[str]) -> _Found:
    conversations = sorted(transcripts.read_conversations(connection, keys).values(), key=lambda each: each.id)
    source_ids = source_ids | {each.thread_id or each.id for each in conversations}
    return _Found(workspace, conversations, source_ids, set(erasure.rejected_for(connection, workspace, source_ids)))
