"""What a person does with objective results: reviews a problem, applies or discards a learning."""

from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from baremo.errors import UserError
from baremo.learnings import with_learning
from baremo.transcript import Conversation
from services.session import Session
from warehouse import learnings, listings, reviews
from warehouse.connection import Row
from warehouse.queue import Lane


class Edit(NamedTuple):
    path: Path
    before: str
    after: str

    def diff(self, context: int) -> list[str]:
        """Without the lines that name files and places."""
        return list(unified_diff(self.before.splitlines(), self.after.splitlines(), lineterm="", n=context))[3:]


def newest_problems(
    session: Session, workspace: str | None, agent: str | None, status: str | None, limit: int
) -> list[Row]:
    lanes = session.catalog().matching(workspace, agent)
    found = [
        row for lane in lanes for row in listings.problematic(Lane(*lane), status).part(session.connection, 0, limit)
    ]
    return sorted(found, key=lambda row: (-row["local_date"].toordinal(), row["score"]))[:limit]


def mark_reviewed(
    session: Session, conversation: Conversation, agent: str | None, reviewer: str, seen: str | None = None
) -> list[str]:
    """`seen` is the fingerprint of the grade that the reviewer read, so that a later one is not marked unread."""
    with session.connection.transaction():
        agents = reviews.mark(session.connection, conversation.key, agent, reviewer, session.clock.now(), seen)
        if not agents and seen:
            raise UserError(f"{conversation.id} has been graded again. Open it to read its current result.")
        if not agents:
            raise UserError(
                f"{conversation.id} has no problematic objective result. `baremo review` lists those that do."
            )
    return agents


def preview_learning(session: Session, learning_key: int, text: str | None = None) -> Edit:
    """What applying it, as it is or reworded, would do to the draft instructions."""
    learning = _pending(session, learning_key)
    name = session.project.settings.agent(learning["workspace"], learning["agent"]).instructions_file
    if name is None:
        raise UserError(f"{learning['agent']} has no `instructions_file` to add this to. Give it one in baremo.yaml.")
    if text is not None and not text.strip():
        raise UserError("The new wording is empty. Write one, or discard the learning.")
    path = session.project.folder / name
    try:
        before = path.read_bytes().decode()
    except OSError, UnicodeError:
        raise UserError(f"Cannot read {path}. Check that it exists and is UTF-8.") from None
    return Edit(path, before, with_learning(before, text or learning["text"]))


def apply_learning(session: Session, learning_key: int, text: str | None = None) -> Edit:
    with session.connection.transaction():
        wording = text or _pending(session, learning_key)["text"]
        edit = preview_learning(session, learning_key, text)
        learnings.decide(session.connection, learning_key, "applied", wording, session.clock.now())
        try:
            # In place and without truncating first, so that a failure cannot empty the file.
            with edit.path.open("r+b") as file:
                file.write(edit.after.encode())
                file.truncate()
        except OSError as error:
            raise UserError(f"Cannot write {edit.path}: {error.strerror}.") from None
    return edit


def discard_learning(session: Session, learning_key: int) -> None:
    with session.connection.transaction():
        _pending(session, learning_key)
        learnings.decide(session.connection, learning_key, "discarded", None, session.clock.now())


def _pending(session: Session, learning_key: int) -> Row:
    learning = learnings.lock(session.connection, learning_key)
    if learning is None or learning["status"] != "pending":
        state = f"was already {learning['status']}" if learning else "does not exist"
        raise UserError(f"Learning {learning_key} {state}. `baremo learnings` lists the pending ones.")
    return learning
