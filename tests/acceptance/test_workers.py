"""Grading on separate `baremo worker` processes, through a real Redis."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from dagster import DagsterInstance, RunRequest, build_sensor_context

from benchmarks import processes
from pipelines.factory import build_definitions
from pipelines.instance import instance_environment
from pipelines.resources import Baremo
from pipelines.workers import run_config
from services import triggers
from warehouse.embedded import free_port

needs_redis = pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server on PATH")
CONCURRENCY = 4


@pytest.fixture
def hire(world, monkeypatch):
    """Starts workers, and gives their process ids."""
    with ExitStack() as stack:
        monkeypatch.setenv("BAREMO_BROKER_URL", stack.enter_context(processes.redis()))
        world.clock.time = datetime.now(UTC)
        world.judge["concurrency"] = CONCURRENCY
        yield lambda count: [
            stack.enter_context(processes.running(world.folder, "worker", until="Waiting")) for _ in range(count)
        ]


def fill(world, count):
    world.publish()
    world.load([row for number in range(count) for row in world.chat(f"c{number}", f"Tengo {number} euros")])


def tick(world):
    baremo = Baremo(world.folder, world.clock)
    context = build_sensor_context(instance=DagsterInstance.ephemeral(), resources={"baremo": baremo})
    return build_definitions(baremo).resolve_sensor_def("baremo_backlog")(context)


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def hold_until_all_call(provider, workers):
    """No call is answered until every worker has all its own in flight, which only separate workers can."""
    all_call = threading.Event()

    def respond(asked):
        all_call.wait(120)
        return asked.answer()

    provider.respond = respond
    return all_call, lambda: provider.in_flight == workers * CONCURRENCY


def launch(world, workers):
    def is_wanted():
        answer = tick(world)
        return isinstance(answer, RunRequest) and answer.run_config == config

    config = run_config(workers).to_config_dict()
    eventually(is_wanted)
    (world.folder / "run.yaml").write_text(json.dumps(config))
    command = ["job", "execute", "-m", "pipelines.definitions", "-j", "baremo_workers", "-c", "run.yaml"]
    environment = os.environ | instance_environment(world.folder)
    return subprocess.Popen([sys.executable, "-m", "dagster", *command], cwd=world.folder, env=environment)


@needs_redis
def test_workers_share_a_backlog_and_a_budget_and_grade_nothing_twice(world, provider, hire):
    world.workspace["budget"] = {"daily_usd": 0.03}
    fill(world, 300)
    assert "No worker is idle" in tick(world).skip_message
    hire(2)
    all_call, are_all_calling = hold_until_all_call(provider, 2)
    with launch(world, 2) as run:
        try:
            eventually(are_all_calling)
        finally:
            all_call.set()
    assert run.returncode == 0
    graded = world.column("select conversation_key from baremo_grading.grades")
    assert 150 < len(set(graded)) == len(graded) == len(provider.requests) < 300
    assert 0.027 < world.value("select sum(cost_usd) from baremo_grading.judge_calls") <= 0.03
    reasons = "select distinct reason from baremo_grading.work where grader = 'evaluation' and status <> 'graded'"
    assert world.column(reasons) == ["no_budget"]
    assert world.do(triggers.backlog_needs_workers) is None


@needs_redis
@pytest.mark.slow
def test_the_others_finish_the_work_of_a_worker_that_is_killed(world, provider, hire):
    fill(world, 300)
    doomed, _ = hire(2)
    all_call, are_all_calling = hold_until_all_call(provider, 2)
    with launch(world, 2) as run:
        try:
            eventually(are_all_calling)
            os.kill(doomed, signal.SIGKILL)
            all_call.set()
            eventually(lambda: world.value("select count(*) from baremo_grading.grades") >= 300)
        finally:
            all_call.set()
            run.kill()
    assert world.value("select count(distinct conversation_key) = count(*) from baremo_grading.grades")
    unknown = world.value("select count(*) from baremo_grading.judge_calls where cost_usd is null")
    assert len(provider.requests) - 300 <= unknown <= 2 * CONCURRENCY


def test_a_worker_says_what_it_lacks_and_never_shows_the_brokers_password(world, monkeypatch):
    def refusal(url):
        monkeypatch.setenv("BAREMO_BROKER_URL", url)
        ran = world.command("worker")
        assert "hunter2" not in ran.output
        return ran.code, " ".join(ran.output.split())

    assert refusal("") == (2, "Set BAREMO_BROKER_URL to the Redis that `baremo up` was given.")
    assert "not a Redis URL" in refusal("amqp://me:hunter2@127.0.0.1")[1]
    code, output = refusal(f"redis://:hunter2@127.0.0.1:{free_port()}")
    assert code == 1 and output.startswith("Cannot reach the broker")
    monkeypatch.delenv("BAREMO_DATABASE_URL")
    assert "baremo db url" in refusal("redis://127.0.0.1")[1]
