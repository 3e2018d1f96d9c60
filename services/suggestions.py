"""Gathers the judge's recommendations and merges them into learnings, in a bounded number of calls."""

import asyncio
from datetime import datetime, timedelta
from itertools import accumulate

from baremo.answers import InvalidAnswer
from baremo.calls import Outcome, Reply
from baremo.errors import UserError
from baremo.judging import BYTES_PER_TOKEN
from baremo.learnings import merge_request, read_merge, wording_of
from baremo.masking import Masker
from baremo.transcript import Conversation
from baremo.versions import Catalog
from baremo.work import REASONS
from resources.judges.judge import Judge
from resources.judges.profile import profile_of
from services.metering import ask_within_budget
from services.session import Session
from warehouse import learnings
from warehouse.connection import Connection, Lock, Row, holding
from warehouse.grades import Grade
from warehouse.queue import Lane, enlisted

PER_GRADE = 3
NEW_PER_CALL = 50
CALLS_PER_MERGE = 4
KNOWN_PER_CALL = 250


def note_recommendations(
    connection: Connection, catalog: Catalog, graded: list[tuple[Conversation, Grade]], now: datetime
) -> None:
    recommendations = [
        {
            "conversation_key": conversation.key,
            "workspace": conversation.workspace,
            "agent": grade.agent,
            "digest": digest,
            "text": text,
            "first_seen_at": grade.last_read_at,
        }
        for conversation, grade in graded
        for digest, text in map(wording_of, grade.result["recommendations"][:PER_GRADE])
    ]
    learnings.replace_recommendations(connection, [(c.key, grade.agent) for c, grade in graded], recommendations)


def lanes_due(session: Session, at_once: bool = False) -> list[Lane]:
    catalog = session.catalog()
    wait = timedelta(minutes=0 if at_once else catalog.waits.learnings_minutes)
    lanes = learnings.lanes_to_merge(session.connection, session.clock.now() - wait)
    return [lane for lane in lanes if catalog.versions[lane][-1].settings.objectives.enabled]


def merge_due(session: Session, at_once: bool = False) -> dict[Lane, str | None]:
    """Returns each agent that was merged, with what went wrong, if anything. What is left waits for the next merge."""
    if not lanes_due(session, at_once):
        return {}
    with holding(session.connection, Lock.LEARNINGS), enlisted(session.connection) as worker:
        return {lane: asyncio.run(_merge(session, worker, lane)) for lane in lanes_due(session, at_once)}


async def _merge(session: Session, worker: int, lane: Lane) -> str | None:
    connection = session.connection
    learnings.note_merge(connection, lane, session.clock.now())
    try:
        judge = Judge(profile_of(session.project.settings.judge_for(*lane)))
    except UserError as error:
        return str(error)
    wordings = learnings.take_new_wordings(connection, lane, NEW_PER_CALL * CALLS_PER_MERGE)
    limits = judge.profile.limits
    room = limits.context_tokens * BYTES_PER_TOKEN // 4
    try:
        for _ in range(CALLS_PER_MERGE):
            new = _fitting(wordings[:NEW_PER_CALL], room)
            known = _fitting(learnings.to_compare_with(connection, lane, KNOWN_PER_CALL), room)
            if len(known) + len(new) < 2 or not new:  # There is nothing to compare.
                _store(connection, lane, known, new, [None] * len(new))
                break
            thinking = min(limits.thinking_tokens, limits.context_tokens // 4)
            mask = Masker(session.project.settings.mask)  # They may have been written under other settings.
            request = merge_request([mask(row["text"]) for row in known], [mask(row["text"]) for row in new], thinking)
            asked = await ask_within_budget(session, worker, lane, "learnings", judge, request)
            if asked is None:
                return REASONS["no_budget"]
            try:
                _store(connection, lane, known, new, _same_as(asked[0], len(known), len(new)))
                wordings, fault = wordings[len(new) :], None
            except InvalidAnswer as error:
                fault = str(error)
        else:
            return fault
    finally:
        await judge.close()
    return None


def _same_as(reply: Reply, known: int, new: int) -> list[int | None]:
    if reply.outcome is not Outcome.ANSWERED:
        raise InvalidAnswer(reply.text)
    return read_merge(reply.text, known, new)


def _fitting(rows: list[Row], room_bytes: int) -> list[Row]:
    totals = accumulate(len(row["text"].encode()) + 30 for row in rows)
    return [row for row, total in zip(rows, totals, strict=True) if total <= room_bytes]


def _store(connection: Connection, lane: Lane, known: list[Row], new: list[Row], same_as: list[int | None]) -> None:
    keys = [row["learning_key"] for row in known]
    with connection.transaction():
        for wording, earlier in zip(new, same_as, strict=True):
            if earlier is None:
                keys.append(learnings.create(connection, lane, wording["text"], wording["first_seen_at"]))
            else:
                keys.append(keys[earlier])
        learnings.attach(connection, lane, [wording["digest"] for wording in new], keys[len(known) :])
