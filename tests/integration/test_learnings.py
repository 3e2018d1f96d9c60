import json
import re

import pytest

from services import suggestions, triggers
from tests.support.provider import Error
from tests.support.world import OFFER
from warehouse.learnings import ranked


def respond(asked):
    """Recommends what the visitor said. Suggestions say the same when they start with the same word."""
    if "o1" in asked.schema["properties"]:
        return asked.answer(recommendations=re.findall(r'visitor: "(.*)"', asked.user)[-1:])
    topics = [json.loads(text).split()[0] for text in re.findall(r'^\d+\. (".*")$', asked.user, re.M)]
    lines = {key: int(line) for key, line in re.findall(r"(s\d+) is line (\d+)", asked.user)}
    return {key: first if (first := topics.index(topics[line - 1]) + 1) < line else 0 for key, line in lines.items()}


@pytest.fixture(autouse=True)
def only_objectives(world, provider):
    del world.agent["evaluation"]
    (world.folder / "support.md").write_text("Vende paneles.\n")
    world.agent |= {"objectives": {"items": [OFFER]}, "instructions_file": "support.md"}
    provider.respond = respond


def learn(world, conversations, at_once=True):
    world.load([row for name, text in conversations.items() for row in world.chat(name, text)])
    world.clock.advance(minutes=5)
    world.grade()
    return world.do(suggestions.merge_due, at_once)


def pending(world):
    return [(row["text"].split()[0], row["conversations"]) for row in ranked(world.db, None, None, "pending")]


def merges(world):
    return world.value("select count(*) from baremo_grading.judge_calls where grader = 'learnings'")


def test_suggestions_that_say_the_same_are_merged_and_ranked_by_their_conversations(world):
    learn(world, {"a": "Saluda siempre", "b": "Precios: no inventes", "c": "Precios: usa la tabla"})
    assert pending(world) == [("Precios:", 2), ("Saluda", 1)]
    learn(world, {"d": "saluda, siempre!", "e": "Saluda siempre"})
    assert (pending(world), merges(world)) == ([("Saluda", 3), ("Precios:", 2)], 1)
    learn(world, {"b": "Saluda al empezar"})
    assert pending(world) == [("Saluda", 4), ("Precios:", 1)]


def test_merging_costs_a_bounded_number_of_calls_however_many_conversations(world):
    learn(world, {f"c{n}": f"Tema{n % 7} dicho de la forma {n}" for n in range(450)})
    world.do(suggestions.merge_due, True)
    assert (merges(world), len(pending(world))) == (4, 7)


def test_unattended_merges_are_an_hour_apart_and_a_failed_one_is_tried_again(world, provider):
    provider.respond = lambda asked: respond(asked) if "o1" in asked.schema["properties"] else Error(503)
    (fault,) = learn(world, {"a": "Saluda", "b": "Precios"}, at_once=False).values()
    assert "503" in fault
    provider.respond = respond
    world.clock.advance(minutes=59)
    assert world.do(suggestions.merge_due) == {}
    world.clock.advance(minutes=1)
    assert world.do(triggers.work_needs_run) == "there are learnings to merge"
    world.do(suggestions.merge_due)
    assert len(pending(world)) == 2


def test_applying_changes_the_draft_instructions_and_a_discarded_one_does_not_come_back(world):
    assert "no results yet" in (world.publish() and world.command("learnings").output)
    learn(world, {"a": "Saluda siempre", "b": "Precios: no inventes", "c": "Descuentos para todos"})
    number = {row["text"].split()[0]: row["learning_key"] for row in ranked(world.db, None, None, None)}
    assert "+- Saluda siempre" in world.command("learnings", "apply", number["Saluda"]).output
    world.command("learnings", "apply", number["Precios:"], "--text", "Cita solo\nprecios reales.")
    assert (
        world.folder / "support.md"
    ).read_text() == "Vende paneles.\n\n- Saluda siempre\n- Cita solo precios reales.\n"
    assert "differs from what is published" in world.command("status").output
    assert world.command("learnings", "apply", number["Saluda"]).code == 2

    world.command("learnings", "discard", number["Descuentos"])
    learn(world, {"d": "Descuentos para todos", "e": "Descuentos en otras palabras"})
    assert pending(world) == []
    assert "discarded" in world.command("learnings", "--status", "all").output


def test_a_recommendation_that_was_passed_over_can_still_become_a_learning(world):
    world.load(world.chat("a", "Saluda siempre"))
    world.clock.advance(minutes=5)
    world.grade()
    learn(world, {"a": "Precios reales"})
    learn(world, {"b": "Saluda siempre", "c": "Saluda siempre"})
    assert pending(world) == [("Saluda", 2), ("Precios", 1)]
