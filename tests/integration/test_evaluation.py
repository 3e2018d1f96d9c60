"""When a conversation is evaluated, and how it is scored."""

import pytest

from services import regrading, triggers
from tests.support.world import BUDGET, POLITE, URGENCY
from warehouse.work import Selection


def say(world, role="visitor", **fields):
    world.load([world.row(role, f"dicho a las {world.clock.now():%d %H:%M:%S}", **fields)])


def test_it_waits_for_thirty_minutes_of_silence_from_the_last_message(world):
    world.publish()
    say(world)
    world.clock.advance(minutes=20)
    say(world, "agent")
    world.db.execute("delete from baremo_grading.changes")
    world.clock.advance(minutes=29, seconds=59)
    assert world.do(triggers.work_needs_run) is None
    assert world.grade("evaluation").calls == 0
    assert world.status() == "waiting still_active"
    world.clock.advance(seconds=1)
    assert world.do(triggers.work_needs_run) == "work is due"
    world.grade()
    assert world.status() == "graded"


def test_a_marker_alone_ends_it_and_is_no_message(world):
    say(world)
    world.load([{"conversation_id": "c1", "ended": True}])
    world.grade()
    assert (world.status(), len(world.texts())) == ("graded", 1)


def test_one_with_no_times_counts_as_ended(world):
    say(world, sent_at=None)
    world.grade()
    assert world.status() == "graded"
    assert world.value("select times_estimated from baremo_raw.conversations")


def test_a_changed_wait_takes_effect_at_once(world):
    world.publish()
    say(world)
    world.clock.advance(minutes=10)
    world.settings["waits"] = {"conversation_end_minutes": 60}
    world.grade()
    assert world.status() == "waiting still_active"
    world.settings["waits"] = {"conversation_end_minutes": 10}
    world.grade()
    assert world.status() == "graded"


@pytest.mark.parametrize("role", ["agent", "staff"])
def test_only_the_visitor_reopens_it(world, role):
    world.load(world.chat())
    world.grade()
    world.clock.advance(minutes=1)
    say(world, role)
    world.clock.advance(days=2)
    assert world.grade("evaluation").calls == 0
    assert world.status() == "graded, stale"
    say(world, step="Ciudad")
    assert world.status() == "waiting still_active, stale"


def test_an_edit_is_evaluated_again(world):
    for text in ("Tengo 5 euros", "Tengo 5.000 euros"):
        world.load([world.row("visitor", text, message_id="m1", ended=True)])
        world.grade()
    assert len(world.grades()) == 2


def test_the_third_evaluation_waits_a_day_and_is_the_last(world):
    for _ in range(3):
        say(world)
        world.clock.advance(minutes=30)
        world.grade()
    assert (len(world.grades()), world.status()) == (2, "waiting still_active, stale")
    world.clock.advance(hours=23, minutes=30)
    world.grade()
    assert (len(world.grades()), world.status()) == (3, "graded")
    say(world, ended=True)
    world.grade()
    assert (len(world.grades()), world.status()) == (3, "graded, stale")

    world.do(regrading.request_backfill, Selection())
    world.grade()
    assert (len(world.grades()), world.status()) == (4, "graded")


def test_a_marker_brings_the_third_forward(world):
    for _ in range(3):
        world.clock.advance(seconds=1)
        say(world, ended=True)
        world.grade()
    assert len(world.grades()) == 3


@pytest.mark.parametrize(
    ("evaluation", "row", "reason"),
    [
        ({"criteria": [BUDGET]}, {"is_test": True}, "test_conversation"),
        ({"criteria": []}, {}, "no_criteria"),
        ({"enabled": False, "criteria": [BUDGET]}, {}, "disabled"),
        ({"criteria": [POLITE]}, {}, "no_agent_reply"),
        ({"criteria": [BUDGET]}, {"role": "agent"}, "no_visitor_message"),
    ],
)
def test_what_is_not_graded_says_why(world, evaluation, row, reason):
    world.agent["evaluation"] = evaluation
    say(world, **row, ended=True)
    assert world.grade("evaluation").calls == 0
    assert world.status() == f"skipped {reason}"


@pytest.mark.parametrize(
    ("answers", "lower_is_better", "overall"),
    [
        (("success", "failure", "unknown", 4), False, 60),
        (("Success", " FAILURE", "unknown", 4), True, 40),
        (("unknown", "unknown", "unknown", 0), False, 0),
        (("unknown", "unknown", "unknown", None), False, None),
    ],
)
def test_the_overall_score(world, provider, answers, lower_is_better, overall):
    yes_no = [BUDGET | {"name": name} for name in "abc"]
    world.agent["evaluation"]["criteria"] = [*yes_no, URGENCY | {"lower_is_better": lower_is_better}]
    verdicts = {f"c{n}": {"verdict": verdict} for n, verdict in enumerate(answers[:3], 1)}
    provider.respond = lambda asked: asked.answer(**verdicts, c4={"points": answers[3]})
    world.load(world.chat())
    world.grade()
    assert world.grades()[0]["score"] == overall


def test_reliability_is_never_higher_than_the_checked_evidence(world, provider):
    cases = [  # About, message cited, claimed, expected.
        ("visitor", 1, "confirmed", "confirmed"),
        ("visitor", 1, "self_reported", "self_reported"),
        ("visitor", 2, "confirmed", "self_reported"),
        ("visitor", 3, "confirmed", "confirmed"),
        ("visitor", 4, "confirmed", "no_data"),
        ("agent", 4, "confirmed", "confirmed"),
        ("visitor", 5, "confirmed", "no_data"),
        ("visitor", 9, "confirmed", "no_data"),
    ]
    world.agent["evaluation"]["criteria"] = [
        BUDGET | {"name": str(n), "about": case[0]} for n, case in enumerate(cases)
    ]
    provider.respond = lambda asked: asked.answer(
        **{
            f"c{n}": {"evidence": [{"message": number, "quote": "5.000"}], "reliability": claimed}
            for n, (_, number, claimed, _) in enumerate(cases, 1)
        }
    )
    others = [world.row(role, "Son 5.000", ended=role == "staff") for role in ("visitor", "tool", "agent", "staff")]
    world.load([world.row("visitor", "5.000", step="Presupuesto"), *others])
    world.grade()
    results = world.grades()[0]["result"]["criteria"]
    assert [result["reliability"] for result in results] == [case[3] for case in cases]
    assert results[0]["evidence"][0]["label"] == "Presupuesto"
    assert (results[-1]["outcome"], results[-1]["evidence"], results[-1]["dropped_citations"]) == ("success", [], 1)


def test_an_instructions_file_replaces_the_transcripts_own_prompt(world, provider):
    (world.folder / "support.md").write_text("Vende paneles.")
    world.agent["instructions_file"] = "support.md"
    world.load([world.row("system", "Prompt viejo."), *world.chat()])
    world.grade("evaluation")
    assert "Vende paneles." in provider.requests[0].system
    assert "Prompt viejo." not in provider.requests[0].user
