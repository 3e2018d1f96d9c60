"""Live frustration: checks one visitor message, as it arrives, for three signs. The work's part is its id."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cache

from baremo import answers
from baremo.calls import Json
from baremo.graders import sentiment
from baremo.graders.base import Brief, Case, Due, Question, Result, Scope, Skip
from baremo.project import Sentiment, Waits
from baremo.prompting import render
from baremo.transcript import Turn, content_digest
from baremo.versions import Version

SCOPE: Scope = "request"
SIGNS = ("irritated", "repeating", "wants_human")
CONTEXT_MESSAGES = 20

version_for = sentiment.version_for
is_on = sentiment.is_on
rubric_digest = sentiment.rubric_digest


def is_live(turn: Turn, channel: str | None, settings: Sentiment, waits: Waits, now: datetime) -> bool:
    channels = [name.casefold() for name in settings.live_channels]
    return (
        turn.message.is_chat
        and now - turn.sent_at <= timedelta(minutes=waits.live_minutes)
        and (not channels or (channel or "").casefold() in channels)
    )


def content(case: Case) -> str:
    return content_digest(_read_turns(case))


def plan(case: Case) -> Skip | Due:
    turns = _read_turns(case)
    return Due(turns[-1].sent_at, lambda: content(case)) if turns else Skip("no_visitor_message")


def brief(case: Case) -> Brief:
    return Brief(_read_turns(case), SIGNS, items_per_call=len(SIGNS))


def question(version: Version, items: tuple[str, ...], is_last: bool) -> Question:
    return _question()


def note(case: Case, items: tuple[str, ...], results: Json, is_last: bool) -> str:
    return ""


def read(case: Case, items: tuple[str, ...], answer: Json, shown: Mapping[int, Turn], is_last: bool) -> Json:
    return {sign: answers.read_flag(answer, sign) for sign in SIGNS}


def conclude(case: Case, results: Json) -> Result:
    signs = [sign for sign in SIGNS if results[sign]]
    return Result(None, {"is_frustrated": bool(signs), "signs": signs})


def _read_turns(case: Case) -> list[Turn]:
    turn = case.conversation.turn_of(case.work.part)
    return (
        sentiment.dialogue(case.conversation, turn.number)[-CONTEXT_MESSAGES:] if turn and turn.message.is_chat else []
    )


@cache
def _question() -> Question:
    schema = answers.object_schema({sign: {"type": "boolean"} for sign in SIGNS})
    return Question(render("frustration", instructions=None), schema, answer_tokens=100)
