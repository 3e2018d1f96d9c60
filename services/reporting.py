"""Gathers what there is to say about one conversation, or about an agent's results."""

from typing import NamedTuple

from baremo.errors import UserError
from baremo.graders import GRADERS
from baremo.transcript import Conversation
from baremo.versions import Version
from baremo.work import Work
from services.session import Session
from warehouse import grades, reports, transcripts, work
from warehouse.connection import Row
from warehouse.grades import Grade


class Explanation(NamedTuple):
    conversation: Conversation
    work: list[Work]
    grades: list[Grade]  # Oldest first.
    calls: list[Row]


def find_conversation(session: Session, conversation_id: str, workspace: str | None) -> Conversation:
    keys = transcripts.keys_of(session.connection, conversation_id, workspace)
    found = list(transcripts.read_conversations(session.connection, keys).values())
    if not found:
        raise UserError(
            f"There is no conversation {conversation_id!r}{f' in {workspace}' if workspace else ''}. "
            "If its rows were set aside, `baremo status` says so."
        )
    if len(found) > 1:
        workspaces = " and ".join(sorted(conversation.workspace for conversation in found))
        raise UserError(f"{workspaces} each have a conversation {conversation_id!r}. Choose one with --workspace.")
    return found[0]


def explain(session: Session, conversation_id: str, workspace: str | None) -> Explanation:
    return explanation_of(session, find_conversation(session, conversation_id, workspace))


def explanation_of(session: Session, conversation: Conversation) -> Explanation:
    connection = session.connection
    return Explanation(
        conversation,
        work.of_conversations(connection, [conversation.key]),
        grades.of_conversations(connection, [conversation.key]),
        reports.calls_of(connection, conversation.key),
    )


def predates(grader: str, used: list[int], versions: list[Version]) -> bool:
    """Whether any of these versions had another rubric than the current one."""
    rubric_of, current = GRADERS[grader].rubric_digest, versions[-1]
    return GRADERS[grader].is_on(current) and any(rubric_of(versions[n - 1]) != rubric_of(current) for n in used)
