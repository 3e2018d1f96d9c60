"""Deletes what has been kept for as long as the project allows. The marts follow at their next refresh."""

from collections import defaultdict
from datetime import timedelta

from baremo.erasure import covering, without_words
from services.erasing import bury_rejected_rows, erase_rejected_rows, erasing, remove_echoes
from services.session import Session
from warehouse import comparisons, erasure, grades, quality, tombstones, transcripts, trials
from warehouse.connection import Connection, Lock, lock_until_commit

# Loads wait while a batch is deleted.
CONVERSATIONS_AT_ONCE = 500


def enforce_retention(session: Session) -> int:
    """Returns how many quality results and transcripts were deleted."""
    trials.erase_expired(session.connection, session.clock.now())
    return _delete_quality_results(session) + _delete_transcripts(session)


def _delete_quality_results(session: Session) -> int:
    connection = session.connection
    oldest = session.clock.now() - timedelta(days=session.project.settings.retention.quality_days)
    comparisons.delete_quality_before(connection, oldest)
    if not quality.any_graded_before(connection, oldest):
        return 0
    with connection.transaction():
        lock_until_commit(connection, Lock.CATALOG)
        return quality.delete_graded_before(connection, oldest)


def _delete_transcripts(session: Session) -> int:
    connection, days, deleted = session.connection, session.project.settings.retention.transcript_days, 0
    if days is None:
        return 0
    oldest = session.clock.now() - timedelta(days=days)
    while erasure.quiet_since(connection, oldest, 1):
        with erasing(connection):
            keys = erasure.quiet_since(connection, oldest, CONVERSATIONS_AT_ONCE)
            expire(connection, keys)
        deleted += len(keys)
    with connection.transaction():
        bury_rejected_rows(connection, erasure.rejected_before(connection, oldest))
    return deleted


def expire(connection: Connection, keys: list[int]) -> None:
    """Delete these conversations' words, and keep their scores. Call it while `erasing`."""
    erasure.take_from_workers(connection, keys)
    conversations = list(transcripts.read_conversations(connection, keys).values())
    graded = grades.of_conversations(connection, keys)
    tombstones.add(connection, [stone for c in conversations for stone in covering(c, None, c.last_message_at)])
    erasure.delete_words(connection, keys, {grade.grade_id: without_words(grade.result) for grade in graded})
    # What a person decided stays, so that a discarded learning does not come back.
    remove_echoes(connection, conversations, graded, keep_decided=True)
    sources = defaultdict(set)
    for conversation in conversations:
        sources[conversation.workspace].add(conversation.thread_id or conversation.id)
    for workspace, ids in sources.items():
        erase_rejected_rows(connection, workspace, ids)
