"""Grades a backlog on one Celery worker and then on four, with a real Redis, where latency is the limit."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from benchmarks import kit, processes
from pipelines.instance import instance_environment
from pipelines.workers import run_config
from resources.database import database_url
from warehouse.connection import rows

LATENCY, CONCURRENCY, SIZE = "1", 16, 2000


def measure(kit_folder: Path, workers: int) -> dict[str, float]:
    with ExitStack() as stack:
        url = stack.enter_context(kit.mock_provider(kit_folder, "--latency", LATENCY))
        settings = kit.workload_settings(kit_folder, url, concurrency=CONCURRENCY)
        session = stack.enter_context(kit.published(settings))
        kit.load(session, kit_folder, SIZE)
        folder = session.project.folder
        broker = stack.enter_context(processes.redis())
        shared = {"BAREMO_BROKER_URL": broker, "BAREMO_DATABASE_URL": database_url(folder)}
        stack.enter_context(mock.patch.dict(os.environ, shared | instance_environment(folder)))
        for _ in range(workers):
            stack.enter_context(processes.running(folder, "worker", until="Waiting"))
        config = folder / "run.yaml"
        config.write_text(json.dumps(run_config(workers).to_config_dict()))
        launch = ["job", "execute", "-m", "pipelines.definitions", "-j", "baremo_workers", "-c", str(config)]
        subprocess.run([sys.executable, "-m", "dagster", *launch], cwd=folder, check=True, capture_output=True)
        calls = kit.mock_stats(url)
        query = "select count(*) as grades, count(distinct conversation_key) as graded from baremo_grading.grades"
        assert rows(session.connection, query) == [{"grades": SIZE, "graded": SIZE}] and calls["requests"] == SIZE
    seconds = calls["last_request_at"] + float(LATENCY) - calls["first_request_at"]
    return {"workers": workers, "conversations": SIZE, "per_s": round(SIZE / seconds, 1)}


def main() -> None:
    options = kit.parse(kit.parser(__doc__))
    if not shutil.which("redis-server"):
        print("Skipped: redis-server is not on PATH.")
        return
    kit.report(one := measure(options.kit, 1))
    four = measure(options.kit, 4)
    kit.report(four | {"ratio": round(four["per_s"] / one["per_s"], 2)})


if __name__ == "__main__":
    main()
