from datetime import timedelta

import pytest

from baremo.graders import GRADERS
from services import triggers
from services.engine.jobs import Tally
from services.shifts import PATIENCE_SECONDS, grade_shift, marts_shift
from tests.support.provider import Error
from tests.support.world import START
from warehouse import duty
from warehouse.connection import connect
from warehouse.duty import Duty

SHIFT = timedelta(minutes=10)


@pytest.fixture
def at(world):
    """Maps a second of the shift to what happens then. Sleeping moves the clock."""
    events = {}

    async def sleep(seconds):
        world.clock.advance(seconds=seconds)
        for second in sorted(second for second in events if second <= elapsed(world)):
            events.pop(second)()

    world.clock.sleep = sleep
    world.publish()
    return events


def elapsed(world):
    return (world.clock.now() - START).total_seconds()


def work_a_shift(world, length=SHIFT):
    tally = Tally()
    world.do(grade_shift, list(GRADERS), tally, length)
    return tally


def test_a_shift_stays_while_work_keeps_coming(world, at):
    for second in (15, 30, 80):
        at[second] = lambda second=second: world.load(world.chat(f"c{second}"))
    assert work_a_shift(world).graded == {"evaluation": 2}
    assert elapsed(world) == 30 + PATIENCE_SECONDS


def test_a_shift_ends_on_time_however_much_comes(world, at):
    for second in range(5, 100, 10):
        at[second] = lambda second=second: world.load(world.chat(f"c{second}"))
    assert work_a_shift(world, timedelta(seconds=40)).graded == {"evaluation": 4}
    assert elapsed(world) == 40


def test_a_shift_heeds_a_change_of_the_project_file(world, at, provider):
    def spend_nothing():
        world.workspace["budget"] = {"daily_usd": 0}
        world.load(world.chat())

    def switch_judge():
        world.workspace["budget"] = {"daily_usd": 1}
        world.judge |= {"model": "another", "price": {"input": 0.1, "output": 0.1}}
        world.load(world.chat("later"))

    at |= {2: spend_nothing, 10: switch_judge}
    work_a_shift(world)
    assert [asked.body["model"] for asked in provider.requests] == ["another"] * 2


def test_a_refused_key_neither_keeps_a_shift_busy_nor_is_tried_each_second(world, at, provider):
    provider.respond = Error(401, {"message": "Incorrect API key."})
    world.load(world.chat())
    work_a_shift(world)
    assert world.status() == "waiting judge_key_rejected"
    assert len(provider.requests) == 2 and elapsed(world) < 2 * PATIENCE_SECONDS


def test_the_marts_follow_each_change_of_a_shift(world, at):
    world.build_marts()
    at[10] = lambda: world.load(world.chat())
    with world.session() as session:
        assert [refresh.conversations for refresh in marts_shift(session, SHIFT)] == [0, 1]


def test_one_run_has_a_duty_until_it_dies_and_no_other_is_started_meanwhile(world):
    world.publish()
    world.load(world.chat())
    with connect(world.url) as holder, duty.taking(holder, Duty.GRADING) as is_ours:
        with duty.taking(world.db, Duty.GRADING) as is_also_ours:
            assert (is_ours, is_also_ours) == (True, False)
        assert world.do(triggers.work_needs_run) is None
        world.db.execute("select pg_terminate_backend(%s, 5000)", [holder.info.backend_pid])
        holder.close()
        assert world.do(triggers.work_needs_run) == "work is due"
