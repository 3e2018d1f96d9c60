"""Runs a million conversations, and then times what must not slow down with so many stored.

It takes about an hour and 35 GB of disk, which it frees.
"""

import json
import time
from contextlib import ExitStack
from pathlib import Path

from dagster import build_schedule_context, build_sensor_context

from benchmarks import kit, processes
from pipelines.cli.launching import project_instance
from pipelines.factory import build_definitions
from pipelines.resources import Baremo
from resources import dbt
from services.marts import refresh_marts
from services.session import Session, open_session
from warehouse.connection import Connection, value

MORE = 1000


def slowest_ticks(session: Session) -> dict[str, float]:
    """Milliseconds, after a first tick that imports what the code server has long had."""
    definitions, slowest = build_definitions(Baremo(session.project.folder)), {}
    with project_instance(session) as instance:
        for names, resolve, context in (
            (definitions.sensors, definitions.resolve_sensor_def, build_sensor_context),
            (definitions.schedules, definitions.resolve_schedule_def, build_schedule_context),
        ):
            for name in (each.name for each in names or ()):
                seconds = []
                for _ in range(11):
                    started = time.perf_counter()
                    with context(instance=instance, resources=definitions.resources) as tick:
                        resolve(name).evaluate_tick(tick)
                    seconds.append(time.perf_counter() - started)
                slowest[f"{name}_ms"] = round(max(seconds[1:]) * 1000)
    return slowest


def checksums(connection: Connection) -> dict[str, tuple[int, int]]:
    query = "select count(*), sum(hashtextextended(mart::text, 0)) from baremo_analytics.{} as mart"
    return {name: connection.execute(query.format(name)).fetchall()[0] for name in dbt.mart_names()}


def compare_with_a_rebuild(connection: Connection) -> dict[str, object]:
    refreshed, started = checksums(connection), time.perf_counter()
    connection.execute("drop schema baremo_analytics cascade; create schema baremo_analytics")
    assert not refresh_marts(connection).failures
    seconds = round(time.perf_counter() - started)
    different = sorted(name for name, rebuilt in checksums(connection).items() if rebuilt != refreshed[name])
    return {"rebuild_s": seconds, "marts_that_differ": different}


def main() -> None:
    parser = kit.parser(__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--project", type=Path, help="Use this folder, and keep it. Only what it lacks is loaded.")
    parser.add_argument("--no-rebuild", action="store_true")
    options = kit.parse(parser)
    with kit.mock_provider(options.kit) as url, ExitStack() as stack:
        settings = kit.workload_settings(options.kit, url)
        folder = options.project.resolve() if options.project else stack.enter_context(kit.temporary_project(settings))
        (folder / "baremo.yaml").write_text(json.dumps(settings))
        session = stack.enter_context(open_session(folder))

        def run(count: int) -> dict[str, float]:
            stored = value(session.connection, "select count(*) from baremo_raw.conversations")
            file = kit.write_conversations(options.kit, count, folder / "conversations.jsonl", first=stored)
            seconds, megabytes = processes.timed(folder, "run", file)
            file.unlink()
            graded = value(session.connection, "select sum(graded) from baremo_analytics.agg_evaluation_daily")
            assert graded == stored + count
            return {"stored": stored, "new": count, "whole_run_s": seconds, "peak_mb": megabytes}

        if (lacking := options.size - value(session.connection, "select count(*) from baremo_raw.conversations")) > 0:
            kit.report(run(lacking))
        gigabytes = value(session.connection, "select pg_database_size(current_database())") / 2**30
        kit.report({"database_gb": round(gigabytes, 1)} | run(MORE))
        kit.report({f"{name}_s": processes.median_seconds(folder, name) for name in ("status", "run")})
        kit.report(slowest_ticks(session))
        if not options.no_rebuild:
            kit.report(compare_with_a_rebuild(session.connection))


if __name__ == "__main__":
    main()
