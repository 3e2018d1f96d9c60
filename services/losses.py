"""Accepts the loss of rejected rows, so that their conversations are graded without them."""

from collections import defaultdict

from services.session import Session
from warehouse import rejections, threads, work
from warehouse.connection import Lock, lock_until_commit


def accept(session: Session, conversation_id: str | None = None, workspace: str | None = None) -> tuple[int, int]:
    """Returns how many rows were given up, and how many conversations had lost them."""
    connection = session.connection
    with connection.transaction():
        lock_until_commit(connection, Lock.CATALOG)
        given_up = rejections.accept(connection, conversation_id, workspace)
        ids = defaultdict(set)
        for row in given_up:
            if row["workspace"] and row["conversation_id"]:
                ids[row["workspace"]].add(row["conversation_id"])
        keys = [key for name, own in ids.items() for key in threads.lock_all(connection, name, own)]
        work.queue_after_loss(connection, keys, session.clock.now())
    return len({(row["load_id"], row["line"]) for row in given_up}), len(keys)
