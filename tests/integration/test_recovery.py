"""The parts of recovery that need no real process. tests/faults has the rest."""

import time
from datetime import timedelta
from unittest import mock

import pytest
from dagster import AssetKey, DagsterInstance, DagsterRun, DagsterRunStatus

from pipelines import dead_runs
from pipelines.cli import restarts
from pipelines.factory import build_definitions
from pipelines.resources import Baremo
from resources import dbt
from services import regrading
from warehouse import ledger, queue, work
from warehouse.connection import connect
from warehouse.queue import Lane

CUT_OFF = """
    select pg_terminate_backend(pid, 5000) from pg_stat_activity
    where datname = current_database() and pid <> pg_backend_pid() and backend_type = 'client backend'
"""


def test_a_run_whose_server_stays_away_ends_with_a_clear_message(world, provider, monkeypatch, server_url):
    def take_the_server_away(asked):
        with connect(f"{server_url}/postgres") as admin:
            admin.execute(f"alter database {world.db.info.dbname} allow_connections false")
        world.db.execute(CUT_OFF)
        return asked.answer()

    monkeypatch.setattr(restarts, "WAIT_SECONDS", 0)
    world.load(world.chat())
    provider.script.append(take_the_server_away)
    ran = world.command("run")
    lost, gave_up, advice = ran.output.splitlines()[-3:]
    assert (ran.code, "Traceback" in ran.output) == (1, False)
    assert "was lost" in lost and "did not come back" in gave_up and "Run the command again" in advice


def test_only_baremos_runs_that_have_died_are_failed(world, provider, monkeypatch):
    instance, started = DagsterInstance.ephemeral(), DagsterRunStatus.STARTED
    runs = {
        "dead": DagsterRun("baremo_pipeline", status=started),
        "dead, of chosen assets": DagsterRun("__ASSET_JOB", status=started, asset_selection={AssetKey("baremo_raw")}),
        "someone else's": DagsterRun("theirs", status=started),
        "on workers": DagsterRun("baremo_workers", status=started, tags={dead_runs.UNWATCHED: "true"}),
        "just begun": DagsterRun("baremo_pipeline", status=started),
    }
    for run in runs.values():
        instance.add_run(run)
    instance.report_engine_event("Started.", runs["just begun"])
    monkeypatch.setattr(dead_runs, "QUIET_SECONDS", 3600)
    dead_runs.fail_dead_runs(instance, world.db)
    failed = [name for name, run in runs.items() if instance.get_run_by_id(run.run_id).is_failure]
    assert failed == ["dead", "dead, of chosen assets"]

    def look_a_day_later(asked):
        with mock.patch.object(dead_runs, "time", mock.Mock(time=lambda: time.time() + 86400)):
            dead_runs.fail_dead_runs(instance, world.db)
        return asked.answer()

    world.load(world.chat())
    world.publish()
    provider.script.append(look_a_day_later)
    job = build_definitions(Baremo(world.folder, world.clock)).resolve_job_def("baremo_pipeline")
    grades = [AssetKey(["baremo_grading", "evaluations"])]
    alive = job.get_subset(asset_selection=set(grades), asset_check_selection=set()).execute_in_process(
        instance=instance
    )
    assert instance.get_run_by_id(runs["just begun"].run_id).is_failure
    assert not [entry for entry in instance.all_logs(alive.run_id) if "was killed" in entry.user_message]


def test_dbt_builds_nothing_once_the_connection_with_its_lock_is_lost(world):
    with connect(world.url) as holder:
        real_invoke = dbt._invoke

        def lose_it_first(*arguments):
            world.db.execute(CUT_OFF)
            return real_invoke(*arguments)

        dbt.manifest_path()
        with mock.patch.object(dbt, "_invoke", lose_it_first):
            (result,) = dbt.invoke(holder, ["run", "--select", "dim_conversations"])
    assert not result.succeeded
    assert not world.value("select to_regclass('baremo_analytics.dim_conversations')")


def test_a_dead_workers_claim_is_void_even_on_work_that_had_stopped_waiting(world):
    world.load(world.chat())
    world.publish()
    with connect(world.url) as doomed, pytest.raises(RuntimeError), queue.enlisted(doomed) as worker:
        assert queue.claim(doomed, worker, Lane("acme", "support"), True, ["evaluation"], world.clock.now(), 1)
        raise RuntimeError
    work.stop_waiting(world.db, work.Selection())
    world.grade()
    world.do(regrading.request_backfill, work.Selection())
    world.grade()
    assert world.status() == "graded"


def test_the_queues_upkeep_reads_only_waiting_work(world):
    world.load(world.chat())
    world.publish()
    columns = [name for name in work.COLUMNS.split(", ") if name not in ("id", "part", "status", "reason", "due_at")]
    world.db.execute(f"""
        insert into baremo_grading.work (part, status, reason, {", ".join(columns)})
        select n, 'skipped', 'disabled', {", ".join(columns)} from baremo_grading.work, generate_series(1, 5000) as n;
        update baremo_grading.work set priority = 2 where status = 'skipped' and id % 2 = 0;
        insert into baremo_grading.workers values (0);
        insert into baremo_grading.history_spend values ('acme', 1);
        analyze baremo_grading.work
    """)
    now = world.clock.now() - timedelta(hours=1)
    read = "select seq_tup_read + idx_tup_fetch from pg_stat_xact_user_tables where relname = 'work'"
    with world.db.transaction():
        before = world.value(read)
        assert queue.free_dead_workers(world.db)
        queue.hold(world.db, Lane("acme", "support"), "judge_unavailable", None, now, world.clock.now())
        work.wake_after_trouble(world.db, now)
        work.wake(world.db, "acme", now)
        assert queue.count_due(world.db, now, ["evaluation"]) == work.sample_due(world.db, now, 5)[0][0] == 1
        ledger.renew_history_allowance(world.db)
        assert world.value(read) - before < 100
    assert world.rows("table baremo_grading.history_spend") == []
