"""Sentiment: how each of the visitor's chat messages feels, and the conversation's worst moment."""

from collections.abc import Mapping
from datetime import timedelta
from functools import cache

from msgspec.structs import replace

from baremo import answers
from baremo.calls import Json
from baremo.graders.base import Brief, Case, Due, Question, Result, Scope, Skip
from baremo.prompting import quoted, render
from baremo.text import digest, shorten
from baremo.transcript import Conversation, Turn
from baremo.versions import Version, version_at_start

SCOPE: Scope = "conversation"
SENTIMENTS = ("very_negative", "negative", "neutral", "positive", "very_positive")
FRUSTRATIONS = ("none", "low", "moderate", "high")
MESSAGES_PER_CALL = 25

version_for = version_at_start


def is_on(version: Version) -> bool:
    return version.settings.sentiment.enabled


def content(case: Case) -> str:
    return digest([(turn.message.id, turn.message.text) for turn in _chat(case.conversation)])


def plan(case: Case) -> Skip | Due:
    conversation = case.conversation
    if not _chat(conversation) or conversation.last_visitor_turn is None:
        return Skip("no_visitor_message")
    silent_at = conversation.last_visitor_turn.sent_at + timedelta(minutes=case.waits.sentiment_minutes)
    return Due(min(silent_at, conversation.ends_at(case.waits.conversation_end)), lambda: content(case))


def rubric_digest(version: Version) -> str:
    return ""  # No setting changes how a message is rated.


def brief(case: Case) -> Brief:
    chat = _chat(case.conversation)
    earlier = {(row["message_id"], row["digest"]): row for row in (case.previous or {}).get("messages", ())}
    # Items are message ids, since a late arrival between two calls renumbers.
    settled = {t.message.id: row for t in chat if (row := earlier.get((t.message.id, digest(t.message.text))))}
    new = {turn.message.id: turn.number for turn in chat if turn.message.id not in settled}
    return Brief(dialogue(case.conversation, chat[-1].number), tuple(new), settled, MESSAGES_PER_CALL, focus=new)


def dialogue(conversation: Conversation, up_to: int) -> list[Turn]:
    """What the visitor typed and was told. Tool calls are left out too, since they may repeat a step answer."""
    return [
        replace(turn, message=replace(turn.message, tool_calls=None, file=None))
        for turn in conversation.turns[:up_to]
        if turn.message.is_chat
        or (turn.message.role in ("agent", "staff") and turn.message.text and not turn.message.failed)
    ]


def question(version: Version, items: tuple[str, ...], is_last: bool) -> Question:
    return _question(len(items))


def note(case: Case, items: tuple[str, ...], results: Json, is_last: bool) -> str:
    lines = [
        f"r{position}: message {turn.number}, {quoted(shorten(turn.message.text, 30))}"
        for position, turn in enumerate(_turns_of(case, items), 1)
    ]
    return "\n".join(["Rate these:", *lines])


def read(case: Case, items: tuple[str, ...], answer: Json, shown: Mapping[int, Turn], is_last: bool) -> Json:
    results = {}
    for position, turn in enumerate(_turns_of(case, items), 1):
        entry, message = answers.read_entry(answer, f"r{position}"), turn.message
        results[message.id] = {
            "message_id": message.id,
            "digest": digest(message.text),
            "sentiment": answers.read_choice(entry, "sentiment", SENTIMENTS),
            "frustration": answers.read_choice(entry, "frustration", FRUSTRATIONS),
        }
    return results


def conclude(case: Case, results: Json) -> Result:
    rows = [results[turn.message.id] for turn in _chat(case.conversation)]
    # Angry visitors often sign off politely, so frustration is that of the worst moment. `min` keeps the earliest.
    worst = min(rows, key=lambda row: (-FRUSTRATIONS.index(row["frustration"]), SENTIMENTS.index(row["sentiment"])))
    headline = {
        "sentiment": rows[-1]["sentiment"],
        "frustration": worst["frustration"],
        "worst_message_id": worst["message_id"],
    }
    return Result(None, headline | {"messages": rows})


def _chat(conversation: Conversation) -> list[Turn]:
    return [turn for turn in conversation.turns if turn.message.is_chat]


def _turns_of(case: Case, items: tuple[str, ...]) -> list[Turn]:
    return [turn for turn in case.conversation.turns if turn.message.id in items]


@cache
def _question(count: int) -> Question:
    """Keys go by position, so there are few distinct schemas for a provider to compile."""
    rating = answers.object_schema(
        {"sentiment": answers.choice_schema(SENTIMENTS), "frustration": answers.choice_schema(FRUSTRATIONS)}
    )
    keys = {f"r{n}": answers.reference("rating") for n in range(1, count + 1)}
    return Question(
        render("sentiment", instructions=None), answers.object_schema(keys, {"rating": rating}), 50 * count + 50
    )
