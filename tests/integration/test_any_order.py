"""Plays random messages, arrival orders, publishes and faults, and lets the sensor decide when to grade."""

import random
from collections import Counter

import pytest

from baremo.work import REASONS
from services import triggers
from tests.support.provider import Stopped
from tests.support.world import OFFER


def check_the_rules(world, earlier_grades):
    work = world.rows("select * from baremo_grading.work")
    grades = world.rows("select * from baremo_grading.grades order by grade_id")
    keys = world.column("select conversation_key from baremo_raw.conversations")

    # Every conversation has one status for each grader, with a reason unless it is graded.
    assert Counter((w["conversation_key"], w["grader"]) for w in work) == {
        (key, grader): 1 for key in keys for grader in ("evaluation", "objectives", "sentiment")
    }
    for item in work:
        assert item["reason"] in REASONS or (item["status"], item["reason"]) == ("graded", None)
        assert item["status"] != "waiting" or item["due_at"] > world.clock.now(), "the sensor left due work"
        own = [g for g in grades if (g["conversation_key"], g["grader"]) == (item["conversation_key"], item["grader"])]
        assert item["grade_id"] == (own[-1]["grade_id"] if own else None)
        if item["grader"] == "evaluation":
            assert len(own) <= 3
            ids = world.column(
                "select message_id from baremo_raw.messages where conversation_key = %s", item["conversation_key"]
            )
            assert not own or item["is_stale"] or set(own[-1]["message_ids"]) == set(ids)

    # Grades are only appended, and the same content is never paid for twice.
    assert grades[: len(earlier_grades)] == earlier_grades
    paid = world.value("select count(*) from baremo_grading.judge_calls where outcome = 'answered'")
    assert paid <= len({(g["conversation_key"], g["fingerprint"]) for g in grades})
    return grades


@pytest.mark.parametrize("seed", range(4))
def test_the_rules_hold_after_every_step(world, provider, seed):
    chance, grades, sent = random.Random(seed), [], []
    world.agent |= {"objectives": {"items": [dict(OFFER)]}, "sentiment": {"enabled": True}}
    world.publish()
    for step in range(45):
        action = chance.choices(["say", "late", "edit", "repeat", "wait", "publish", "fault"], [8, 2, 2, 2, 6, 2, 1])[0]
        if action in ("say", "late") or not sent:
            sent_at = world.ago(minutes=chance.choice([10, 90]) if action == "late" else 0)
            fields = {"message_id": step, "sent_at": sent_at, "ended": chance.random() < 0.3}
            sent.append(
                world.row(
                    chance.choice(["visitor", "visitor", "agent", "staff"]), f"t{step}", chance.choice("ab"), **fields
                )
            )
            world.load(sent[-1:])
        elif action in ("edit", "repeat"):
            world.load([chance.choice(sent) | ({"text": f"edit {step}"} if action == "edit" else {})])
        elif action == "wait":
            world.clock.advance(minutes=chance.choice([4, 5, 30, 24 * 60, 8 * 24 * 60]))
        elif action == "publish":
            world.agent[chance.choice(["evaluation", "objectives", "sentiment"])]["enabled"] = chance.random() < 0.7
            world.agent["objectives"]["items"][0]["description"] = f"Wording {chance.randrange(2)}."
            world.publish()
        else:
            provider.script += [Stopped("refusal")] * chance.choice([1, 5])
        if world.do(triggers.work_needs_run) == "work is due":
            world.grade()
        grades = check_the_rules(world, grades)
    assert len(grades) >= 3
