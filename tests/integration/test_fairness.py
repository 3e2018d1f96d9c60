"""One workspace's backlog must not starve another's live conversations. Waits are counted in calls, not seconds."""

import asyncio
import copy
import threading

import pytest

from resources.judges.throttle import Throttle
from services import regrading
from services.engine import batch_replies, grade_due
from warehouse.work import Selection

CONCURRENCY = 2
BACKLOG = 80


@pytest.fixture(autouse=True)
def _two_workspaces(world):
    world.judge["concurrency"] = CONCURRENCY
    world.settings["workspaces"]["other"] = copy.deepcopy(world.workspace)


def load_backlog(world, kind):
    """History, a backfill, or a flood of conversations that are themselves live."""
    sent_at = world.ago(days=0 if kind == "flood" else 3)
    world.load([row for n in range(BACKLOG) for row in world.chat(f"b{n}", sent_at=sent_at)], workspace="acme")
    world.publish()
    if kind == "backfill":
        world.do(regrading.request_backfill, Selection("acme"))


def load_live(world):
    """Three conversations of the other workspace, which fall due in half an hour."""
    rows = [world.row(role, "Urgente", f"live{n}") for n in range(3) for role in ("visitor", "agent")]
    world.load(rows, workspace="other")


@pytest.mark.parametrize("kind", ["history", "backfill", "flood"])
@pytest.mark.parametrize("judges", ["shared", "apart"])
def test_live_work_that_falls_due_in_mid_backlog_waits_only_a_few_calls(world, provider, kind, judges):
    if judges == "apart":
        world.settings["workspaces"]["other"]["agents"]["support"]["judge"] = world.judge | {"concurrency": 3}
    load_backlog(world, kind)
    load_live(world)
    asked_before = []

    def fall_due(tally):
        if tally.calls >= 10 and not asked_before:
            asked_before.append(len(provider.requests))
            world.clock.advance(minutes=30)

    assert world.do(grade_due, on_progress=fall_due).graded.total() == BACKLOG + 3
    last_live = max(place for place, asked in enumerate(provider.requests) if "Urgente" in asked.user)
    # What was in hand already, and then no worse than taking turns.
    assert last_live - asked_before[0] < 2 * CONCURRENCY + (12 if kind == "flood" else 8)


def test_a_backlog_whose_judge_hangs_holds_up_no_other_judge(world, provider):
    world.settings["workspaces"]["other"]["agents"]["support"]["judge"] = world.judge | {"concurrency": 3}
    load_backlog(world, "backfill")
    load_live(world)
    live_is_graded = threading.Event()

    def respond(asked):
        if len(provider.requests) == CONCURRENCY:
            world.clock.advance(minutes=30)
        assert "Urgente" in asked.user or live_is_graded.wait(60)
        return asked.answer()

    provider.respond = respond
    world.do(grade_due, on_progress=lambda tally: tally.graded.total() == 3 and live_is_graded.set())
    first = "select workspace from baremo_grading.judge_calls order by call_id limit 3"
    assert world.column(first) == ["other"] * 3


def test_live_work_is_claimed_while_a_backlogs_batch_is_being_read(world, provider, monkeypatch):
    monkeypatch.setattr(batch_replies, "_REPLIES_AT_ONCE", 10)
    load_backlog(world, "history")
    world.do(regrading.request_backfill, Selection("acme"), use_batch=True)
    assert world.grade().batched == BACKLOG
    provider.finish()
    load_live(world)
    world.clock.advance(minutes=30)
    reserved = []
    calls = "select count(*) from baremo_grading.reservations where workspace = 'other'"
    world.do(grade_due, on_progress=lambda tally: reserved.append((tally.graded.total(), world.value(calls))))
    assert reserved[0] == (10, 3)


def test_under_a_rate_limit_live_calls_go_ahead_of_the_backlogs():
    throttle, order = Throttle(1), []

    async def call(name, can_wait):
        entry_pass = await throttle.enter(can_wait)
        order.append(name)
        await asyncio.sleep(0)
        throttle.leave(entry_pass, was_limited=False, succeeded=True)

    async def calls():
        await asyncio.gather(*(call(name, "backlog" in name) for name in ("backlog 1", "backlog 2", "a", "b")))

    asyncio.run(calls())
    assert order == ["backlog 1", "a", "b", "backlog 2"]
