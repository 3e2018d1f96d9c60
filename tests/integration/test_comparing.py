import pytest

from baremo.errors import UserError
from baremo.judge_choice import JudgeChoice
from baremo.project import JudgeSettings
from services import comparing
from services.comparing import Proposal
from services.comparison_report import report_of
from services.erasing import erasing
from services.retention import expire
from tests.support.provider import Error
from tests.support.statistics import create_functions
from warehouse import comparisons
from warehouse.queue import Lane


@pytest.fixture
def graded(world, provider):
    """The published rubric passes everyone. One that asks for an amount fails the eight who are vague."""

    def respond(asked):
        return asked.answer(
            c1={"verdict": "failure" if "an amount" in asked.system and "vague" in asked.user else "success"}
        )

    provider.respond = respond
    world.load([row for n in range(12) for row in world.chat(f"c{n}", "vague" if n < 8 else "5.000")])
    world.grade()
    provider.requests.clear()
    create_functions(world.db)
    return world


def compare(world, **proposal):
    with world.session() as session:
        (comparison,) = comparing.plan(session, [Lane("acme", "support")], Proposal(**proposal))
        comparing.run(session, [comparison])
        faults = [entry.fault for entry in comparing.unpaid([comparison])]
        return report_of(session.connection, comparison), faults


def state(world):
    tables = ("grades", "work", "agent_versions")
    return [world.rows(f"select * from baremo_grading.{name} as t order by t::text") for name in tables]


def test_a_draft_is_held_to_the_labels_is_paid_for_once_and_changes_no_grade(graded, provider):
    world = graded
    assert "nothing to compare" in world.command("compare").output
    lines = [f"c{n},Has a budget,{'no' if n < 8 else 'yes'}" for n in range(10)]
    (world.folder / "labels.csv").write_text("\n".join(["conversation_id,item,label", *lines]))
    world.command("labels", "import", world.folder / "labels.csv")
    world.agent["evaluation"]["criteria"][0]["instructions"] = "The visitor names an amount."
    world.agent["evaluation"]["criteria"][1]["max"] = 10
    before = state(world)

    assert "Estimate: 10 calls" in world.command("compare", "--dry-run").output
    assert provider.requests == []
    ran = world.command("compare")
    assert ran.code == 0, ran.output
    assert "On 10 labelled conversations" in ran.output
    assert "better: mends 8, breaks 0" in ran.output
    assert "same name and scale: Urgency" in ran.output
    assert state(world) == before
    spend = "select calls from baremo_analytics.agg_spend_daily where grader = 'compare'"
    assert world.value(spend) == len(provider.requests) == 10

    report, _ = compare(world)
    assert len(provider.requests) == 10
    assert report.published_usd == pytest.approx(report.candidate_usd) != 0
    (item,) = report.items
    assert (item.agreement["agreed"], item.accuracy.candidate["kappa"]) == (2, 1)
    assert {flip[1:4] for flip in item.flips} == {("success", "failure", "failure")}


def test_another_model_or_grouping_leaves_the_draft_out(graded, provider):
    graded.agent["evaluation"]["criteria"][0]["instructions"] = "The visitor names an amount."
    report, _ = compare(graded, judge=JudgeChoice(criteria_per_call=1), sample=5)
    assert (report.conversations, len(provider.requests), report.items[0].flips) == (5, 10, [])
    assert report.candidate_usd == pytest.approx(2 * report.published_usd)
    report, _ = compare(graded, judge=JudgeChoice("qwen3:8b"), with_draft=True)
    assert provider.requests[-1].body["model"] == "qwen3:8b"
    assert (report.conversations, len(report.items[0].flips), report.candidate_usd) == (12, 8, 0)


def test_every_grader_can_be_compared(world, provider):
    world.agent |= {
        "tool_calling": True,
        "sentiment": {},
        "objectives": {"items": [{"title": "Help", "description": "."}]},
    }
    world.load(world.chat())
    world.publish()
    create_functions(world.db)
    found = {
        grader: [item.item for item in compare(world, judge=JudgeChoice("other"), grader=grader)[0].items]
        for grader in ("objectives", "sentiment", "quality")
    }
    assert found["objectives"] == ["Help"]
    assert found["sentiment"] == ["sentiment", "frustration"]
    assert sorted(found["quality"]) == ["answered", "grounded", "handoff", "tone"]


def test_it_stops_at_the_budget_and_carries_on_later(graded, provider):
    graded.judge["concurrency"] = 1
    graded.workspace["budget"] = {"daily_usd": 0.05}
    dear = JudgeChoice("dear", price=(5, 0))
    report, faults = compare(graded, judge=dear)
    assert 0 < report.conversations == len(provider.requests) < 12
    assert all("budget is spent" in fault for fault in faults)
    assert graded.value("select usd from baremo_grading.daily_spend") <= 0.05
    graded.workspace["budget"] = {"daily_usd": 1}
    report, faults = compare(graded, judge=dear)
    assert (report.conversations, faults, len(provider.requests)) == (12, [], 12)


def test_an_error_is_no_flip_and_a_broken_judge_is_not_asked_for_ever(graded, provider):
    graded.judge["concurrency"] = 1
    provider.script.extend([Error(503), *["not JSON"] * 5, Error(400, {"message": "Bad one."})])
    report, faults = compare(graded, judge=JudgeChoice("other"))
    assert (report.conversations, report.items[0].flips, len(faults)) == (10, [], 2)
    provider.reset()
    provider.respond = Error(401)
    report, faults = compare(graded, judge=JudgeChoice("third"))
    assert (report, len(faults), len(provider.requests)) == (None, 12, comparing.FAULTS_IN_A_ROW)


def test_another_judge_takes_no_price_or_key_that_is_not_its_own():
    price = {"input": 1, "output": 2}
    ours = JudgeSettings(provider="openai", model="a", base_url="https://a.example", api_key_env="KEY", price=price)
    same_server = JudgeChoice("b").applied_to(ours)
    assert (same_server.base_url, same_server.api_key_env, same_server.price) == (ours.base_url, "KEY", None)
    assert JudgeChoice("anthropic:b").applied_to(ours) == JudgeSettings(provider="anthropic", model="b")
    assert JudgeChoice("b", "https://b.example").applied_to(ours).api_key_env is None
    for choice in (JudgeChoice("b"), JudgeChoice("openai:"), JudgeChoice("openai:b", "nowhere")):
        with pytest.raises(UserError):
            choice.applied_to(None)


def test_it_masks_and_reads_files_as_grading_does_and_leaves_out_expired_transcripts(world, provider):
    uploads = world.folder / world.do(lambda session: session.project.settings.files.folder)
    uploads.mkdir()
    (uploads / "a.txt").write_text("Factura 77")
    world.agent["evaluation"]["read_files"] = True
    world.load([world.row("visitor", "", file="a.txt"), *world.chat(text="4111 1111 1111 1111"), *world.chat("old")])
    world.grade()
    with erasing(world.db):
        expire(world.db, [world.work("old")["conversation_key"]])
    create_functions(world.db)
    provider.requests.clear()
    report, _ = compare(world, judge=JudgeChoice("other"))
    (asked,) = provider.requests
    assert (report.conversations, "Factura 77" in asked.user, "4111 1111" in asked.user) == (1, True, False)


def test_a_sample_is_drawn_from_the_newest_conversations(graded, monkeypatch):
    graded.load(graded.chat("old", sent_at=graded.ago(days=1)))
    lane = Lane("acme", "support")
    everything = comparisons.sampled(graded.db, lane, "evaluation", 50)
    monkeypatch.setattr(comparisons, "NEWEST", 12)
    assert comparisons.sampled(graded.db, lane, "evaluation", 50) == everything[:-1]
    assert (len(everything), everything[-1]["read_up_to"]) == (13, None)
