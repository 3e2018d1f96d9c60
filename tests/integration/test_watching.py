import re

import pytest
from dagster import RunRequest, SkipReason, build_schedule_context

from pipelines.resources import Baremo
from pipelines.watching import baremo_watch
from services.notifying import deliver_due
from services.regrading import request_backfill
from services.watching import queue_alerts
from tests.support.provider import Error
from tests.support.world import BUDGET
from warehouse.work import Selection


@pytest.fixture(autouse=True)
def _listening(world):
    world.workspace["notify"] = ["file:alerts.log"]
    world.agent["language"] = "en"


def news(world):
    """What has been sent since the last look."""
    world.do(queue_alerts)
    world.do(deliver_due)
    path = world.folder / "alerts.log"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    path.unlink(missing_ok=True)
    return text


def test_a_fall_is_told_once_when_its_day_is_over_with_its_item_and_examples(world, provider):
    rude = {"name": "Rude @all", "about": "agent", "lower_is_better": True, "instructions": "It is rude."}
    world.agent["evaluation"] = {"criteria": [BUDGET, rude]}
    world.agent["objectives"] = {"items": [{"title": "Help", "description": "Always."}]}
    world.agent |= {"tool_calling": True, "quality": {"daily": True}}

    def respond(asked):
        if "broken" not in asked.user:
            return asked.answer(c2={"verdict": "failure"})
        return asked.answer(o1={"outcome": "not_met"}, tone={"verdict": "fail"})

    provider.respond = respond
    rows = [
        row for day in range(1, 9) for n in range(10) for row in world.chat(f"{day}-{n}", sent_at=world.ago(days=day))
    ]
    world.load(rows + [row for n in range(10) for row in world.chat(f"bad-{n}", "broken")])
    world.publish()
    world.do(request_backfill, Selection())
    world.grade()
    world.build_marts()
    assert news(world) == ""

    world.clock.advance(days=1)
    tick = build_schedule_context(resources={"baremo": Baremo(world.folder, world.clock)})
    assert isinstance(baremo_watch(tick), RunRequest)
    ran = world.command("run")
    assert "Sent 3 notifications" in ran.output, ran.output
    text = news(world)
    assert "acme/support: a fall in “Rude ＠all”" in text
    for item in ("Rude ＠all", "Help", "tone"):
        assert f"“{item}”: 0% of 10 results went well since 2027-03-10, down from 100% of 80 before" in text
    bad = world.column("select conversation_key::text from baremo_raw.conversations where conversation_id like 'bad%'")
    assert [key in bad for key in re.findall(r"/conversations/(\d+)", text)] == [True] * 9
    assert isinstance(baremo_watch(tick), SkipReason)

    world.db.execute("update baremo_analytics.agg_regressions set detected_on = detected_on - 1")
    assert news(world) == ""

    # The overall share shows the same fall two days after `tone`, so it is still recent once that is not.
    overall = "update baremo_analytics.agg_regressions set detected_on = detected_on + %s where item = 'all checks'"
    assert world.db.execute(overall, [2]).rowcount == 1
    world.clock.advance(days=7)
    assert news(world) == ""
    world.db.execute(overall, [5])
    assert news(world).count("0% of 10 results went well") == 1
    world.clock.advance(days=8)
    world.workspace["notify"] = ["file:alerts.log", "file:newcomer.log"]
    assert world.do(queue_alerts) == 0


def test_a_spent_budget_is_told_once_a_day_for_the_workspace(world):
    world.workspace["agents"]["sales"] = world.agent
    world.workspace["budget"] = {"daily_usd": 0}
    world.judge["price"] = {"input": 5, "output": 0}
    world.load([row for n in range(40) for row in world.chat(f"c{n}", agent=("support", "sales")[n % 2])])
    world.grade()
    assert news(world) == ""
    world.workspace["budget"] = {"daily_usd": 0.05}
    world.grade()
    assert news(world).count("The daily budget of 0.05 USD is spent") == 1
    world.clock.advance(hours=7)
    assert news(world) == ""

    world.clock.advance(days=1)
    assert "budget" not in news(world)
    world.grade()
    assert "The daily budget" in news(world)
    world.workspace["budget"] = {"daily_usd": 5, "monthly_usd": 0.1}
    for expected in (1, 0):
        world.grade()
        assert news(world).count("The monthly budget of 0.1 USD") == expected
        world.clock.advance(days=1)


@pytest.mark.parametrize("judge_is_down", [False, True])
def test_a_backlog_is_told_once_it_is_old_though_each_try_moves_its_due_time(world, provider, judge_is_down):
    world.publish()
    world.load(world.chat() + world.chat("history", sent_at=world.ago(days=30)))
    provider.respond = Error(503)
    for hours, expected in [(5, ""), (2, "Overdue grades: 1. The oldest has waited"), (1, "")]:
        world.clock.advance(hours=hours)
        if judge_is_down:
            world.grade()
        text = news(world)
        assert expected in text if expected else text == ""
        assert ("judge_unavailable" in text) == (judge_is_down and bool(expected))
    provider.reset()
    world.clock.advance(days=1)
    world.grade()
    assert news(world) == ""


def test_work_that_no_days_budget_covers_is_told_as_overdue(world):
    world.judge["price"] = {"input": 50, "output": 0}
    world.workspace["budget"] = {"daily_usd": 5}
    world.load(world.chat("big", "bla " * 50_000))
    world.grade()
    assert news(world) == ""
    world.clock.advance(days=1)
    world.grade()
    assert re.search(r"Overdue grades: 1\..*\(no_budget\)", news(world))
