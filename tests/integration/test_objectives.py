import pytest

from baremo.errors import UserError
from services import regrading, reviewing
from services.reporting import find_conversation
from tests.support.world import GREET, OFFER
from warehouse.work import Selection


@pytest.fixture(autouse=True)
def only_objectives(world, provider):
    del world.agent["evaluation"]
    world.agent["objectives"] = {"items": [dict(OFFER), dict(GREET)]}
    provider.respond = lambda asked: asked.answer(o1={"score": 90}, o2={"score": 80}, o3={"score": 70})


def talk(world, *rows):
    """The rows, or an exchange, and then the five minutes' wait."""
    stamp = f"{world.clock.now():%d %H:%M}"
    world.load(list(rows) or [world.row("visitor", f"pregunta {stamp}"), world.row("agent", f"respuesta {stamp}")])
    world.clock.advance(minutes=5)
    return world.grade().calls


def status(world, agent=None):
    return world.status(grader="objectives", agent=agent)


def latest(world):
    return world.grades(grader="objectives")[-1]


def outcomes(world):
    return [row["outcome"] for row in latest(world)["result"]["objectives"]]


def test_each_reply_restarts_the_five_minutes(world):
    world.publish()
    world.load(world.chat())
    world.clock.advance(minutes=4, seconds=59)
    world.load([world.row("agent", "Algo más")])
    world.clock.advance(minutes=4, seconds=59)
    world.load([world.row("visitor"), world.row("agent", "Perdida", failed=True)])
    assert (world.grade().calls, status(world)) == (0, "waiting still_active")
    world.clock.advance(seconds=1)
    assert (world.grade().calls, status(world)) == (1, "graded")


def test_it_is_graded_again_after_each_later_reply_with_no_cap(world):
    assert [talk(world) for _ in range(5)] == [1] * 5
    assert (talk(world, world.row("visitor")), status(world)) == (0, "graded, stale")


@pytest.mark.parametrize(
    ("first", "second", "score", "is_problematic"),
    [
        (("met", 100), ("partial", 60), 80, False),
        (("met", 100), ("partial", 59), 79.5, True),
        (("not_met", 75), ("met", 95), 85, True),
        (("met", 90), ("not_applicable", 0), 90, False),
        (("not_applicable", 0), ("Not applicable", None), None, False),
    ],
)
def test_the_score_and_what_is_problematic(world, provider, first, second, score, is_problematic):
    entries = {key: {"outcome": outcome, "score": points} for key, (outcome, points) in (("o1", first), ("o2", second))}
    provider.respond = lambda asked: asked.answer(**entries, strengths=["Claro"])
    talk(world)
    result = latest(world)["result"]
    assert (latest(world)["score"], result["is_problematic"], result["strengths"]) == (score, is_problematic, ["Claro"])


@pytest.mark.parametrize("score", [None, 101])
def test_an_objective_that_applied_needs_a_score_in_range(world, provider, score):
    provider.respond = lambda asked: asked.answer(o1={"score": score})
    talk(world)
    assert status(world) == "failed judge_invalid"


def test_staff_text_never_reaches_the_judge_and_cannot_be_cited(world, provider):
    provider.respond = lambda asked: asked.answer(o1={"evidence": [{"message": 3, "quote": "SECRETO"}]})
    staff = world.row("staff", "SECRETO", file="SECRETO.pdf", tool_calls=[{"name": "SECRETO"}])
    talk(world, world.row("visitor"), world.row("agent"), staff)
    assert "SECRETO" not in str(provider.requests[0].body)
    assert "staff: (a person replied)" in provider.requests[0].user
    assert latest(world)["result"]["objectives"][0]["dropped_citations"] == 1


@pytest.mark.parametrize(("extra_seconds", "is_seen"), [(0, True), (1, False)])
def test_a_silence_of_more_than_seven_days_starts_a_new_episode(world, provider, extra_seconds, is_seen):
    before = world.ago(days=7, seconds=extra_seconds)
    earlier = [world.row(role, text, sent_at=before) for role, text in (("system", "Vende."), ("agent", "ANTIGUO"))]
    talk(world, *earlier, world.row("visitor"), world.row("agent"))
    assert ("ANTIGUO" in provider.requests[0].user) is is_seen
    assert "Vende." in provider.requests[0].user


def test_each_configured_agent_that_replied_is_graded_on_its_own_objectives(world, provider):
    world.workspace["agents"]["billing"] = {"objectives": {"items": [{"title": "Cobrar", "description": "Siempre."}]}}
    replies = [
        world.row("agent", f"Soy {name}", author_agent=name, agent="support") for name in ("support", "billing", "faq")
    ]
    talk(world, world.row("visitor", agent="support"), *replies)
    own, other = sorted(provider.requests, key=lambda asked: "Cobrar" in asked.system)
    assert ' agent: "Soy support"' in own.user and 'another agent: "Soy billing"' in own.user
    assert 'another agent: "Soy support"' in other.user and "Offer an alternative" not in other.system
    assert [status(world, name) for name in ("support", "billing", "faq")] == [
        "graded",
        "graded",
        "skipped agent_not_configured",
    ]

    world.workspace["agents"]["faq"] = {"objectives": {"items": [GREET]}}
    assert (world.grade().calls, status(world, "faq")) == (1, "graded")


def test_with_no_delivered_reply_there_is_no_grade_and_a_lost_one_is_marked(world, provider):
    assert talk(world, world.row("visitor"), world.row("agent", "Perdida", failed=True)) == 0
    assert status(world) == "skipped no_agent_reply"
    talk(world)
    assert 'agent, not delivered: "Perdida"' in provider.requests[0].user


def test_on_with_no_objectives_grades_nothing_and_an_incomplete_one_is_refused(world):
    world.agent["objectives"]["items"] = []
    assert (talk(world), status(world)) == (0, "skipped no_objectives")
    world.agent["objectives"]["items"] = [{"title": "Half"}]
    with pytest.raises(UserError, match='objective "Half" is incomplete'):
        world.publish()


def test_an_edited_objective_applies_only_to_later_replies_and_the_others_keep_their_dates(world, provider):
    world.publish()
    world.load([world.row("visitor", sent_at=world.ago(hours=1)), world.row("agent", sent_at=world.ago(hours=1))])
    world.clock.advance(seconds=1)
    world.agent["objectives"]["items"][0]["description"] = "Offer two plans."
    world.publish()
    world.grade()
    assert list(provider.requests[0].schema["properties"])[:2] == ["o2", "summary"]
    assert outcomes(world) == ["not_applicable", "met"]

    world.agent["language"] = "pt"
    world.publish()
    talk(world)
    assert provider.requests[1].user.endswith("\nFor o1, judge only the replies from message 4 on.")
    assert outcomes(world) == ["met", "met"]

    world.do(regrading.request_backfill, Selection())
    world.grade()
    assert provider.requests[2].user.endswith("</transcript>")


def test_objectives_switched_on_later_are_not_put_to_the_judge_for_earlier_replies(world):
    world.agent["objectives"]["enabled"] = False
    world.publish()
    world.agent["objectives"]["enabled"] = True
    world.publish()
    assert talk(world, *world.chat(sent_at=world.ago(seconds=1))) == 0
    assert (status(world), outcomes(world), latest(world)["score"]) == ("graded", ["not_applicable"] * 2, None)


def test_split_objectives_share_one_summary(world, provider):
    world.judge["criteria_per_call"] = 1
    assert talk(world) == 2
    assert "summary" not in provider.requests[0].schema["properties"]
    assert '"objective":"Offer an alternative"' in provider.requests[1].user


def test_a_later_grade_that_is_still_problematic_is_pending_again(world, provider):
    def mark():
        world.do(lambda session: reviewing.mark_reviewed(session, find_conversation(session, "c1", None), None, "ana"))

    is_reviewed = "select is_reviewed from baremo_grading.objective_scores order by grade_id desc limit 1"
    talk(world)
    with pytest.raises(UserError, match="no problematic"):
        mark()
    provider.respond = lambda asked: asked.answer(o1={"outcome": "not_met"})
    talk(world)
    mark()
    assert world.value(is_reviewed)
    talk(world)
    assert not world.value(is_reviewed)
