import re

import pytest

from baremo.graders.sentiment import FRUSTRATIONS, SENTIMENTS
from services import regrading
from tests.support.provider import Error
from warehouse.work import Selection


def as_written(asked):
    """Rates each listed message as its text says: "negative high", or else neutral."""
    answer = {}
    for key, text in re.findall(r'^(r\d+): message \d+, "(.*)"$', asked.user, re.M):
        sentiment, frustration, *_ = (*text.split(), "", "")
        known = sentiment in SENTIMENTS and frustration in FRUSTRATIONS
        answer[key] = {"sentiment": sentiment if known else "neutral", "frustration": frustration if known else "none"}
    return answer


@pytest.fixture(autouse=True)
def only_sentiment(world, provider):
    del world.agent["sentiment"], world.agent["evaluation"]
    provider.respond = as_written


def status(world):
    return world.status(grader="sentiment")


def result(world):
    return world.grades(grader="sentiment")[-1]["result"]


def test_step_answers_and_files_never_reach_the_judge(world, provider):
    calls = [{"name": "save", "arguments": {"answer": "SECRETO"}}]
    world.load(
        [
            world.row("system", "SECRETO"),
            world.row("visitor", "SECRETO", step="Ingresos"),
            world.row("visitor", "SECRETO", file="SECRETO.pdf"),
            world.row("agent", "Anotado", tool_calls=calls),
            world.row("tool", "SECRETO"),
            world.row("visitor", "Gracias", ended=True),
        ]
    )
    world.grade()
    (asked,) = provider.requests
    assert "SECRETO" not in str(asked.body)
    assert "Anotado" in asked.user
    assert len(result(world)["messages"]) == 1


def test_with_only_step_answers_there_is_nothing_to_rate(world):
    world.load([world.row("visitor", step="Ciudad", ended=True)])
    assert world.grade().calls == 0
    assert status(world) == "skipped no_visitor_message"


def test_it_waits_for_the_visitors_silence_whatever_the_agent_says(world):
    world.publish()
    world.load([world.row("visitor")])
    world.clock.advance(minutes=29, seconds=59)
    world.load([world.row("agent")])
    world.grade()
    assert status(world) == "waiting still_active"
    world.clock.advance(seconds=1)
    world.grade()
    world.load([world.row("agent", "¿Sigue ahí?")])
    assert status(world) == "graded"


def test_later_runs_rate_only_new_or_edited_messages_with_the_others_as_context(world, provider):
    world.load(
        [world.row("visitor", text, message_id=n, ended=True) for n, text in enumerate(["negative high", "uno", "dos"])]
    )
    world.grade()
    world.clock.advance(hours=1)
    world.load(
        [world.row("visitor", "positive low", message_id=1, sent_at=None), world.row("visitor", "tres", ended=True)]
    )
    assert status(world) == "waiting queued, stale"
    world.grade()
    asked = provider.requests[1]
    assert re.findall(r"message (\d)", asked.user) == ["2", "4"]
    assert '"dos"' in asked.user
    assert [row["sentiment"] for row in result(world)["messages"]] == ["negative", "positive", "neutral", "neutral"]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["neutral none", "very_negative high", "positive none"], ("positive", "high", "1")),
        (["very_negative moderate", "neutral high", "negative low"], ("negative", "high", "1")),
        (["negative moderate", "very_negative moderate", "neutral moderate"], ("neutral", "moderate", "1")),
        (["neutral none", "negative low", "negative low"], ("negative", "low", "1")),
    ],
)
def test_sentiment_is_the_last_messages_and_frustration_the_worst_moments(world, texts, expected):
    world.load([world.row("visitor", text, message_id=n, ended=True) for n, text in enumerate(texts)])
    world.grade()
    assert tuple(result(world)[key] for key in ("sentiment", "frustration", "worst_message_id")) == expected


def test_a_long_chat_is_rated_whole_and_each_call_sees_its_own_messages(world, provider):
    world.judge["context_tokens"] = 4000
    world.load([world.row("visitor", f"número {n} " + "bla " * 30, ended=True) for n in range(200)])
    assert world.grade().calls == 25
    for asked in provider.requests:
        assert all(f"\n{number} " in asked.user for number in re.findall(r"message (\d+),", asked.user))
    assert len(result(world)["messages"]) == 200


def test_a_rating_outside_the_scale_or_a_missing_one_is_not_a_grade(world, provider):
    provider.script += [{"r1": {"sentiment": "furious", "frustration": "high"}}, {}]
    provider.script += [{"r1": {"sentiment": "Very Negative", "frustration": "HIGH"}}]
    world.load(world.chat())
    assert world.grade().calls == 3
    assert result(world)["sentiment"] == "very_negative"


def test_a_backfill_rates_again_only_under_another_model(world):
    world.load(world.chat())
    world.grade()
    world.agent["language"] = "pt"
    world.publish()
    for model, calls in (("gpt-6-luna", 0), ("gpt-6.1-terra", 1)):
        world.judge["model"] = model
        world.do(regrading.request_backfill, Selection())
        assert world.grade().calls == calls


def test_a_late_message_between_two_calls_misplaces_no_rating(world, provider):
    provider.script += [as_written, Error(401), Error(401)]
    world.load(
        [world.row("visitor", f"negative {'high' if n == 3 else 'low'}", message_id=n, ended=True) for n in range(30)]
    )
    world.grade()
    world.load([world.row("agent", sent_at=world.ago(minutes=1))])
    assert world.grade().calls == 1
    assert (len(result(world)["messages"]), result(world)["worst_message_id"]) == (30, "3")
