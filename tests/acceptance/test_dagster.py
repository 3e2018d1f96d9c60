import os
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
from dagster import (
    AssetKey,
    DagsterInstance,
    DagsterRun,
    DagsterRunStatus,
    Definitions,
    RunRequest,
    asset,
    build_schedule_context,
    build_sensor_context,
)

from pipelines.assets.grades import ON_DUTY
from pipelines.cli.launching import project_instance
from pipelines.factory import build_definitions
from pipelines.history import prune_runs
from pipelines.resources import Baremo
from warehouse import duty
from warehouse.duty import Duty


def resources_of(world):
    return {"baremo": Baremo(world.folder, world.clock)}


@pytest.fixture
def definitions(world):
    world.save()
    return build_definitions(Baremo(world.folder, world.clock))


def test_it_is_one_described_lineage_that_merges_with_anothers_definitions():
    from pipelines.definitions import defs

    @asset(deps=[AssetKey(["baremo_analytics", "fct_evaluations"])])
    def conversations(): ...

    Definitions.validate_loadable(Definitions.merge(defs, Definitions(assets=[conversations])))
    graph = defs.resolve_asset_graph()
    for key in graph.get_all_asset_keys():
        node = graph.get(key)
        assert node.description and node.is_materializable and key.path[0].startswith("baremo_"), key
    upstream = graph.get_ancestor_asset_keys(AssetKey(["baremo_analytics", "agg_evaluation_daily"]))
    assert {AssetKey(["baremo_raw", "messages"]), AssetKey(["baremo_grading", "evaluations"])} <= upstream


def test_the_sensors_take_a_dropped_file_to_the_marts_once_it_goes_quiet(world, definitions):
    instance = DagsterInstance.ephemeral()

    def tick(name):
        context = build_sensor_context(instance=instance, resources=resources_of(world))
        request = definitions.resolve_sensor_def(name)(context)
        if not isinstance(request, RunRequest):
            return None
        job = definitions.resolve_job_def(definitions.resolve_sensor_def(name).job_name)
        return job.execute_in_process(request.run_config, instance)

    now = world.clock.now().timestamp()
    os.utime(world.write([world.row("visitor"), world.row("agent")], "inbox/today.jsonl"), (now, now))
    world.clock.advance(seconds=5)
    result = tick("baremo_inbox")
    assets = definitions.resolve_job_def("baremo_pipeline").asset_layer.executable_asset_keys
    assert {event.asset_key for event in result.get_asset_materialization_events()} == assets
    assert all(check.passed for check in result.get_asset_check_evaluations())
    status = "select reason from baremo_analytics.fct_grading_status where grader = 'evaluation'"
    assert world.value(status) == "still_active"

    world.clock.advance(minutes=29)
    assert tick("baremo_inbox") is tick("baremo_inactivity") is None
    world.clock.advance(minutes=1)
    with duty.taking(world.db, Duty.MARTS):  # The pipeline leaves the marts to whoever is on duty.
        assert tick("baremo_inactivity").success
        assert tick("baremo_changes") is None
    assert world.status() == "graded" and not world.rows("table baremo_analytics.fct_evaluations")
    assert tick("baremo_changes").success
    assert world.value("select overall_score from baremo_analytics.fct_evaluations") == 60
    assert tick("baremo_inactivity") is tick("baremo_changes") is None


def test_an_idle_day_starts_only_the_daily_retention(world, definitions):
    world.load(world.chat() + world.chat("preview", is_test=True))
    world.grade()
    world.build_marts()
    instance, started = DagsterInstance.ephemeral(), set()
    for _ in range(8):
        world.clock.advance(hours=3)
        for each in definitions.sensors:
            context = build_sensor_context(instance=instance, resources=resources_of(world))
            started |= {each.name} if each.evaluate_tick(context).run_requests else set()
        for each in definitions.schedules:
            context = build_schedule_context(instance, resources=resources_of(world))
            ticked = definitions.resolve_schedule_def(each.name).evaluate_tick(context)
            started |= {each.name} if ticked.run_requests else set()
    assert started == {"baremo_daily_retention"}


def test_a_run_that_is_starting_holds_the_sensor_back_and_one_on_duty_lets_files_in(world, definitions):
    world.clock.time = datetime.now(UTC) + timedelta(seconds=10)  # Dagster dates runs itself.
    world.write(world.chat(), "inbox/today.jsonl")
    instance = DagsterInstance.ephemeral()

    def starts(name):
        context = build_sensor_context(instance=instance, resources=resources_of(world))
        return isinstance(definitions.resolve_sensor_def(name)(context), RunRequest)

    world.clock.advance(seconds=20)
    assert starts("baremo_inbox") and not starts("baremo_changes")
    run = instance.add_run(DagsterRun("baremo_pipeline", status=DagsterRunStatus.STARTED))
    assert not starts("baremo_inbox") and starts("baremo_changes")
    instance.add_run_tags(run.run_id, {ON_DUTY: "grading"})
    assert starts("baremo_inbox") and not starts("baremo_changes")


def test_pruning_leaves_nothing_of_an_old_run_in_dagsters_tables(world):
    def sizes():
        names = ("runs", "run_tags", "event_logs", "asset_event_tags", "asset_check_executions")
        return [world.value(f"select count(*) from baremo_dagster.{name}") for name in names]

    assert world.command("run").code == 0
    assert sizes()[0] == 1 and sizes()[-1]
    world.clock.time = datetime.now(UTC) + timedelta(days=15)
    with mock.patch.dict(os.environ), world.session() as session, project_instance(session) as instance:
        prune_runs(instance, session, keep="")
    assert sizes() == [0] * 5


def test_everything_or_one_mart_can_be_materialized_and_no_change_is_lost(world, definitions):
    job = definitions.resolve_implicit_global_asset_job_def()
    assert job.execute_in_process().success  # In a project with no trial.
    world.load(world.chat())
    assert job.execute_in_process(asset_selection=[AssetKey(["baremo_analytics", "dim_conversations"])]).success
    assert world.value("select count(*) from baremo_analytics.dim_conversations") == 1
    assert world.build_marts().conversations == 1


def test_quality_runs_from_the_schedule_and_from_the_ui_and_retention_from_its_job(world, definitions):
    def scheduled():
        context = build_schedule_context(resources=resources_of(world))
        return isinstance(definitions.resolve_schedule_def("baremo_nightly_quality")(context), RunRequest)

    world.agent |= {"tool_calling": True, "quality": {"daily": True}}
    world.load(world.chat("today") + world.chat("yesterday", sent_at=world.ago(days=1)))
    world.publish()
    assert scheduled()
    assert definitions.resolve_job_def("baremo_quality_today").execute_in_process().success
    assert world.value("select count(*) from baremo_analytics.agg_quality_daily") == 2
    assert not scheduled()

    world.clock.advance(days=90)
    instance = DagsterInstance.ephemeral()
    world.clock.time = max(world.clock.now(), datetime.now(UTC) + timedelta(days=15))  # Dagster dates runs itself.
    for name in ("baremo_pipeline", "someone_elses"):
        instance.add_run(DagsterRun(name))
    assert definitions.resolve_job_def("baremo_retention").execute_in_process(instance=instance).success
    assert {run.job_name for run in instance.get_runs()} == {"baremo_retention", "someone_elses"}
    assert world.value("select count(*) from baremo_analytics.agg_quality_daily") == 0
