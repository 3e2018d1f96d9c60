import threading
from datetime import timedelta

import pytest

from baremo.graders import GRADERS
from services import triggers
from services.engine.jobs import Tally
from services.shifts import PATIENCE_SECONDS, Shift, grade_shift, marts_shift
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


def work_a_shift(world, length=SHIFT, on_end=lambda: None):
    tally = Tally()
    with world.session() as session:
        grade_shift(Shift(session, length, on_end), list(GRADERS), tally)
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


def test_a_change_of_the_project_file_ends_a_shift_before_it_spends_more(world, at, provider):
    def switch_judge():
        world.judge |= {"model": "another", "price": {"input": 0.1, "output": 0.1}}
        world.load(world.chat())

    at[2] = switch_judge
    work_a_shift(world)
    assert (elapsed(world), provider.requests) == (2, [])
    assert world.do(triggers.work_needs_run) == "work is due"


def test_a_shift_hands_over_while_its_calls_hang_and_does_not_try_them_again(world, at, provider):
    handed_over = threading.Event()

    def hang(asked):
        world.clock.advance(minutes=11)
        return Error(503) if handed_over.wait(60) else asked.answer()

    provider.respond = hang
    world.load(world.chat())
    work_a_shift(world, on_end=handed_over.set)
    assert (world.status(), len(provider.requests)) == ("waiting judge_unavailable", 1)


def test_anothers_traffic_does_not_retry_a_stopped_agent_and_the_end_of_its_stop_does(world, at, provider):
    world.workspace["agents"]["other"] = world.agent | {"judge": world.judge | {"concurrency": 1}}
    world.publish()
    tried_at = []

    def respond(asked):
        if "Atascado" not in asked.user:
            return asked.answer()
        tried_at.append(elapsed(world))
        return Error(401, {"message": "Incorrect API key."}) if elapsed(world) < 200 else asked.answer()

    provider.respond = respond
    world.load([row for number in range(20) for row in world.chat(f"stuck{number}", "Atascado")], agent="other")
    for second in range(15, 350, 15):
        at[second] = lambda second=second: world.load(world.chat(f"c{second}"), agent="support")
    assert work_a_shift(world).graded == {"evaluation": 23 + 20}
    assert not [second for second in tried_at if 15 < second < 300]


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
        assert [refresh.conversations for refresh in marts_shift(Shift(session, SHIFT))] == [0, 1]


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
