"""Every fault, during `baremo run`."""

import pytest

from tests.faults.audit import Audit
from tests.faults.provider import break_off, error, for_the_next, hang, now_and_then, trickle
from tests.faults.rig import CONCURRENCY, eventually

pytestmark = pytest.mark.slow
STEPS = ["load", "grading", "marts"]


@pytest.mark.parametrize("step", STEPS)
def test_after_a_kill_the_next_run_finishes_the_job(rig, step):
    audit, file = Audit(rig), rig.new_file()
    with rig.held_in(step) as reached:
        run = rig.start("run", file)
        backend = reached()
        run.kill()
        if step != "grading":  # Its statement is still blocked, and must not keep its locks for that.
            eventually(lambda: not rig.value("select count(*) from pg_stat_activity where pid = %s", backend), 30)
    rig.start("run", file).ends()
    assert (audit.passes() > 0) == (step == "grading")
    assert list((rig.folder / "tmp").iterdir()) == []


def test_a_kill_while_dagster_makes_its_tables_does_not_break_the_project(new_rig):
    audit, file = Audit(new_rig), new_rig.new_file()
    with new_rig.connect() as gate:
        # Dagster's own `run_tags` waits behind this one, when `runs` has been made.
        gate.execute("begin; create table baremo_dagster.run_tags ()")
        run = new_rig.start("run", file)
        eventually(lambda: new_rig.value("select count(*) from pg_stat_activity where wait_event_type = 'Lock'"))
        run.kill()
        eventually(lambda: not new_rig.locks())
        new_rig.value("select count(pg_terminate_backend(pid)) from pg_stat_activity where wait_event_type = 'Lock'")
        gate.execute("rollback")
    new_rig.start("run", file).ends()
    audit.passes(strikes=0)


@pytest.mark.parametrize("mode", ["fast", "immediate", "kill"])
@pytest.mark.parametrize("step", STEPS)
def test_a_run_outlasts_a_restart_of_postgres(rig, step, mode):
    audit = Audit(rig)
    with rig.held_in(step) as reached:
        run = rig.start("run", rig.new_file())
        reached()
        rig.stop_postgres(mode)  # The run starts its embedded server again.
    assert "This run graded 40 evaluation" in run.ends()
    assert (audit.passes() > 0) == (step == "grading")


@pytest.mark.parametrize("table", ["baremo_dagster.runs", "baremo_dagster.event_logs"])
def test_a_run_waits_for_a_server_that_went_away_while_dagster_wrote(rig, table, monkeypatch):
    monkeypatch.setenv("BAREMO_DATABASE_URL", rig.url)
    audit = Audit(rig)
    with rig.held_at(table) as reached:
        run = rig.start("run", rig.new_file())
        reached()
        rig.stop_postgres(rig.chance.choice(["fast", "immediate"]))
    eventually(lambda: "Waiting up to" in run.output or not run.is_running)
    rig.start_postgres()
    assert "This run graded 40 evaluation" in run.ends()
    assert "psycopg" not in run.output
    audit.passes(strikes=0)


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        (error(503, "Down."), "judge_unavailable"),
        (None, "judge_unavailable"),
        (error(429, "Slow down."), "judge_rate_limited"),
        (error(401, "This key was revoked."), "judge_key_rejected"),
    ],
    ids=["outage", "refused", "only_429s", "revoked_key"],
)
def test_lasting_trouble_ends_the_run_and_the_next_resumes_at_once(rig, trouble, reason):
    audit, provider = Audit(rig), rig.provider
    with rig.held_in("grading") as reached:
        run = rig.start("run", rig.new_file())
        reached()
        provider.trouble = trouble or provider.stop_listening()
    assert reason in run.ends(1)
    provider.trouble = None if trouble else provider.listen()
    rig.start("run").ends()
    audit.passes(strikes=0 if trouble else 1)


def test_a_run_rides_out_a_storm_of_429s(rig):
    audit = Audit(rig)
    with rig.held_in("grading") as reached:
        run = rig.start("run", rig.new_file(80))
        reached()
        storm = now_and_then(error(429, "Slow down.", {"retry-after-ms": "200"}), 0.6, rig.chance)
        rig.provider.trouble = for_the_next(60, storm)
    run.ends()
    assert rig.provider.turned_away > 20
    audit.passes(strikes=0)


@pytest.mark.parametrize("trouble", [hang, trickle, break_off], ids=lambda trouble: trouble.__name__)
def test_a_run_gives_up_on_connections_that_never_answer(rig, trouble):
    audit = Audit(rig)
    rig.set_timeout(5)
    with rig.held_in("grading") as reached:
        run = rig.start("run", rig.new_file())
        reached()
        rig.provider.trouble = for_the_next(CONCURRENCY, trouble)
    run.ends()
    assert audit.passes() >= CONCURRENCY


def test_two_first_runs_at_once_share_the_job(new_rig):
    audit, file = Audit(new_rig), new_rig.new_file(200)
    for run in [new_rig.start("run", file), new_rig.start("run", file)]:
        run.ends()
    audit.passes(strikes=0)


def test_of_two_runs_at_once_the_survivor_finishes_the_job(rig):
    audit, file = Audit(rig), rig.new_file(60)
    with rig.held_in("grading") as reached:
        runs = [rig.start("run", file), rig.start("run", file)]
        reached()
        eventually(lambda: rig.value("select count(distinct worker) from baremo_grading.reservations") == 2)
        rig.chance.shuffle(runs)
        runs[0].kill()
    runs[1].ends()
    assert audit.passes() > 0
