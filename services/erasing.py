"""The steps that `forget`, retention and the screening of loads share."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache

from baremo.alerts import without_examples
from baremo.copies import copy_cutter
from baremo.erasure import Tombstone, mark
from baremo.learnings import wording_of
from baremo.transcript import Conversation
from warehouse import erasure, grades, outbox, tombstones
from warehouse.connection import Connection, Lock, Row, holding, lock_until_commit


@contextmanager
def erasing(connection: Connection) -> Iterator[None]:
    """A transaction with no load and no merge of learnings under way, since either could write the words again."""
    with holding(connection, Lock.LEARNINGS), connection.transaction():
        lock_until_commit(connection, Lock.CATALOG)
        yield


def remove_echoes(
    connection: Connection,
    conversations: list[Conversation],
    graded: list[grades.Grade],
    keep_decided: bool,
    other_texts: Collection[str] = (),
) -> list[Row]:
    """From the alerts, errors and learnings that belong to no one conversation. Returns those learnings."""
    cut = _cutter(conversations, *other_texts)
    _withdraw_examples(connection, {conversation.key for conversation in conversations})
    erasure.cut_from_errors(connection, cut)
    return _withdraw_wordings(connection, _wordings(conversations, graded), cut, keep_decided)


def erase_rejected_rows(connection: Connection, workspace: str, source_ids: Collection[str]) -> None:
    bury_rejected_rows(connection, erasure.rejected_for(connection, workspace, source_ids))
    erasure.drop_rejected_rows(connection, workspace, source_ids)


def bury_rejected_rows(connection: Connection, contents: Collection[str]) -> None:
    tombstones.add(connection, [Tombstone(mark("row", "", content)) for content in contents])
    erasure.blank_rejected_rows(connection, contents)


def _withdraw_examples(connection: Connection, keys: set[int]) -> None:
    """An alert of a fall belongs to no one conversation, and names a few."""
    for notification_id, body in outbox.lock_unsent_alerts(connection):
        if (shorter := without_examples(body, keys)) != body:
            outbox.reword(connection, notification_id, shorter)


def _wordings(conversations: list[Conversation], graded: list[grades.Grade]) -> set[tuple[str, str, str]]:
    """Those of replaced grades too, which nothing else ties to their conversation."""
    workspaces = {conversation.key: conversation.workspace for conversation in conversations}
    return {
        (workspaces[grade.conversation_key], grade.agent, wording_of(text)[0])
        for grade in graded
        for text in grade.result.get("recommendations", ())
    }


def _withdraw_wordings(
    connection: Connection, wordings: set[tuple[str, str, str]], cut: Callable[[str], str], keep_decided: bool
) -> list[Row]:
    """A learning that other conversations support stays, in their words. Returns those touched, as they were."""
    learnings = erasure.drop_wordings(connection, wordings)
    for learning in learnings:
        text, applied = learning["text"], learning["applied_text"]
        if learning["lost_its_text"]:
            is_kept = keep_decided and learning["status"] != "pending"
            text = learning["other_text"] or (cut(text) if is_kept else None)
            applied = cut(applied) if applied and is_kept else None
        erasure.reword_learning(connection, learning["learning_key"], text, applied)
    return learnings


def _cutter(conversations: list[Conversation], *others: str) -> Callable[[str], str]:
    @cache  # Made on first use, since it is slow for many conversations and seldom needed.
    def cutter() -> Callable[[str], str]:
        return copy_cutter([*others, *(t for c in conversations for turn in c.turns for t in turn.message.texts)])

    return lambda text: cutter()(text)
