"""Each check passes on good data and fails on the bad data that it is for."""

import pytest

from services.data_checks import check_new_grades, check_new_loads
from services.sampling import draw_today
from tests.support.world import OFFER


def failed(findings):
    assert all(finding.rows for finding in findings)
    return [finding.check.name for finding in findings if not finding.passed]


@pytest.mark.parametrize(
    ("roles", "failures"),
    [
        (["visitor", "agent"], []),
        (["visitor", "staff"], ["has_agent_replies"]),
        (["agent", "agent"], ["has_visitor_messages"]),
        (["visitor", "agent", "robot"], ["loaded_whole"]),
    ],
)
def test_checks_on_loads(world, roles, failures):
    world.load([world.row(role) for role in roles])
    assert failed(check_new_loads(world.db)) == failures
    assert {finding.rows for finding in check_new_loads(world.db)} == {0}


@pytest.mark.parametrize(
    ("verdict", "points", "quote", "failures"),
    [
        ("success", 3, "5.000", []),
        ("success", 5, "5.000", ["judge_discriminates"]),
        ("failure", 3, "un millón", ["quotes_are_real"]),
        ("unknown", None, "5.000", ["few_unknowns"]),
    ],
)
def test_checks_on_evaluations(world, provider, verdict, points, quote, failures):
    world.load(world.chat("first"))
    provider.respond = lambda asked: asked.answer(c2={"points": 5 if points == 5 else 1})
    world.grade("evaluation")
    assert {finding.rows for finding in check_new_grades(world.db, "evaluation")} == {0}

    evidence = [{"message": 1, "quote": quote}]
    provider.respond = lambda asked: asked.answer(c1={"verdict": verdict, "evidence": evidence}, c2={"points": points})
    world.load([row for n in range(19) for row in world.chat(f"c{n}")])
    world.grade("evaluation")
    assert failed(check_new_grades(world.db, "evaluation")) == failures


MISQUOTE = {"evidence": [{"message": 1, "quote": "un millón"}]}
QUOTE = {"evidence": [{"message": 1, "quote": "5.000"}]}


@pytest.mark.parametrize(
    ("grader", "answer", "has_prompt", "failures"),
    [
        ("objectives", {"o1": QUOTE | {"outcome": "partial"}}, True, []),
        ("objectives", {"o1": MISQUOTE}, True, ["judge_discriminates", "quotes_are_real"]),
        ("objectives", {"o1": QUOTE | {"outcome": "not_applicable"}}, True, ["objectives_apply"]),
        ("sentiment", {}, True, []),
        ("sentiment", {"r1": {"frustration": "high"}}, True, ["few_frustrated"]),
        ("quality", {"tone": QUOTE | {"verdict": "fail"}}, True, []),
        ("quality", {"tone": MISQUOTE}, False, ["judge_discriminates", "grounding_is_checked", "quotes_are_real"]),
    ],
)
def test_checks_on_the_other_graders(world, provider, grader, answer, has_prompt, failures):
    world.agent |= {"objectives": {"items": [OFFER]}, "sentiment": {}, "tool_calling": True}
    if has_prompt:
        (world.folder / "support.md").write_text("Vende.")
        world.agent["instructions_file"] = "support.md"
    provider.respond = lambda asked: asked.answer(**answer)
    world.load([row for n in range(20) for row in world.chat(f"c{n}")])
    world.publish()
    world.do(draw_today)
    world.clock.advance(minutes=5)
    world.grade(grader)
    assert [finding.check.name for finding in check_new_grades(world.db, grader) if not finding.passed] == failures
