"""Answers an agent that asks about a visitor's message as it arrives."""

import asyncio
from dataclasses import dataclass, field

from baremo.phrases import phrase
from baremo.planning import plan_live_checks
from baremo.transcript import Conversation
from baremo.work import Work
from services.engine import grade_due
from services.session import Session
from warehouse import grades, outbox, work

POLLS, POLL_SECONDS = 100, 0.1


@dataclass(frozen=True)
class Advice:
    checked: bool
    reason: str | None = None  # Why it was not checked.
    is_frustrated: bool = False
    signs: list[str] = field(default_factory=list)
    guidance: str | None = None  # For the agent's next reply, in its language.
    offer_handoff: bool = False


def advise(session: Session, conversation: Conversation, message_id: str | None = None) -> Advice:
    """About one stored message, by default the visitor's last. Asking again gives the same answer, free."""
    connection, catalog = session.connection, session.catalog()
    turn = conversation.turn_of(message_id) if message_id else conversation.last_visitor_turn
    if turn is None:
        return Advice(False, "no_visitor_message")
    work.write_work(connection, plan_live_checks(conversation, [turn], catalog, session.clock.now()))
    check = _work_of(session, conversation, "frustration", turn.message.id)
    if check and check.status == "waiting" and check.due_at:
        grade_due(session, only=check)
        for _ in range(POLLS):  # Another worker may have claimed it first.
            check = _work_of(session, conversation, "frustration", turn.message.id)
            if check is None or check.reason != "queued":
                break
            asyncio.run(session.clock.sleep(POLL_SECONDS))
    if check is None:
        sentiment = _work_of(session, conversation, "sentiment", "")
        is_off = sentiment and sentiment.reason in ("disabled", "test_conversation")
        return Advice(False, sentiment.reason if sentiment and is_off else "not_live")
    if check.status != "graded":
        return Advice(False, check.reason)
    result = next(
        g.result for g in grades.of_conversations(connection, [conversation.key]) if g.grade_id == check.grade_id
    )
    if not result["is_frustrated"]:
        return Advice(True)
    agent = catalog.versions[conversation.workspace, conversation.agent][-1].settings
    offer = agent.sentiment.takes_requests and outbox.offer_handoff_once(connection, conversation.key, turn.message.id)
    guidance = " ".join(phrase(agent.language, name) for name in (["guidance", "offer"] if offer else ["guidance"]))
    return Advice(True, None, True, result["signs"], guidance, offer)


def _work_of(session: Session, conversation: Conversation, grader: str, part: str) -> Work | None:
    found = work.of_conversations(session.connection, [conversation.key])
    return next((item for item in found if (item.grader, item.part) == (grader, part)), None)
