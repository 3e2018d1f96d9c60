from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from services import regrading, triggers
from services.engine import grade_due
from warehouse.work import Selection

SPENT = "select sum(cost_usd)::float from baremo_grading.judge_calls"


@pytest.fixture(autouse=True)
def priced(world, provider):
    """Each call costs 0.50 USD, and reserves 0.80."""
    world.judge |= {"price": {"input": 0, "output": 1000}, "effort": "none"}
    world.workspace["budget"] = {"daily_usd": 5}
    provider.usage = (1000, 500)


def chats(world, count, prefix="c", **fields):
    return [row for n in range(count) for row in world.chat(f"{prefix}{n}", **fields)]


def statuses(world):
    query = "select coalesce(reason, status), count(*) from baremo_grading.work where grader = 'evaluation' group by 1"
    return dict(world.db.execute(query).fetchall())


def test_out_of_budget_work_waits_for_the_next_local_day(world):
    world.load(chats(world, 12))
    assert not world.grade().went_wrong
    assert statuses(world) == {"graded": 9, "no_budget": 3}
    world.db.execute("delete from baremo_grading.changes")
    world.clock.time = datetime(2027, 3, 11, 4, 59, tzinfo=UTC)
    assert world.do(triggers.work_needs_run) is None
    assert world.grade().calls == 0
    world.clock.advance(minutes=1)
    assert world.do(triggers.work_needs_run) == "work is due"
    assert world.grade().calls == 3


def test_a_raised_budget_takes_effect_at_once(world):
    world.load(chats(world, 12))
    world.grade()
    world.workspace["budget"]["daily_usd"] = 50
    assert world.do(triggers.work_needs_run) == "work is due"
    assert world.grade().calls == 3


def test_concurrent_workers_cannot_overspend(world, provider):
    provider.usage = (1000, 800)
    world.publish()
    world.load(chats(world, 100))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: world.grade(), range(4)))
    assert world.value(SPENT) == pytest.approx(4.8)
    assert statuses(world) == {"graded": 6, "no_budget": 94}


def test_a_monthly_budget_spans_days_and_renews_with_the_month(world):
    world.workspace["budget"]["monthly_usd"] = 6
    world.load(chats(world, 30))
    calls = []
    for days in (0, 1, 1, 20):
        world.clock.advance(days=days)
        calls.append(world.grade().calls)
    assert calls == [9, 2, 0, 9]


def test_a_budget_of_nothing_calls_nothing(world):
    world.workspace["budget"]["daily_usd"] = 0
    world.load(chats(world, 2))
    assert world.grade().calls == 0
    assert statuses(world) == {"no_budget": 2}


def test_a_call_that_no_budget_covers_holds_up_no_other(world):
    world.judge["price"] = {"input": 50, "output": 0}
    world.load(world.chat("big", "bla " * 50_000) + chats(world, 3))
    world.grade()
    assert statuses(world) == {"graded": 3, "no_budget": 1}
    assert "whole daily budget" in world.work("big")["detail"]


def test_each_workspace_has_its_own_budget(world):
    world.settings["workspaces"]["other"] = world.workspace
    for workspace in ("acme", "other"):
        world.load(chats(world, 12), workspace=workspace)
    assert world.grade().calls == 18


def test_history_goes_after_live_work_newest_first_and_only_as_far_as_one_days_budget(world):
    world.judge["concurrency"] = 2
    world.load([row for n in range(20) for row in world.chat(f"h{n}", sent_at=world.ago(days=2 + n))])
    world.load(chats(world, 4))
    world.grade()
    assert statuses(world) == {"graded": 9, "needs_backfill": 15}
    assert [world.status(f"h{n}") for n in range(5)] == ["graded"] * 5
    world.clock.advance(days=1)
    assert world.grade().calls == 0

    world.do(regrading.request_backfill, Selection())
    world.grade()
    assert statuses(world) == {"graded": 18, "no_budget": 6}


def test_history_that_runs_past_midnight_does_not_get_a_second_budget(world, provider):
    def at_midnight(asked):
        world.clock.advance(days=1)
        return asked.answer()

    world.judge["concurrency"] = 1
    provider.script += [provider.respond] * 4 + [at_midnight]
    world.load(chats(world, 30, sent_at=None))
    assert world.grade().calls == 9
    world.clock.advance(days=1)
    world.load(chats(world, 30, "later", sent_at=None))
    assert world.grade().calls == 9


def test_a_budget_raised_while_a_run_goes_on_is_not_lost(world):
    def raise_it(tally):
        if tally.stops:
            world.workspace["budget"]["daily_usd"] = 50
            world.publish()

    world.publish()
    world.load(chats(world, 12))
    world.do(grade_due, on_progress=raise_it)
    assert world.do(triggers.work_needs_run) == "work is due"
