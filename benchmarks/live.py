"""Under `baremo up`, the seconds from a conversation falling due to its grade in the marts."""

import json
import random
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from baremo.readers.placement import Placement
from benchmarks import kit, processes
from services.loading import load_file
from services.marts import refresh_marts
from services.session import Session
from warehouse.connection import column, value

# Seconds between conversations, how many, and the size of another workspace's backlog.
TRAFFIC = {"sparse": (65, 4, 0), "steady": (1.5, 80, 0), "beside_a_backlog": (1.5, 60, 20_000)}
_QUIET = timedelta(minutes=30)
_START_UP = timedelta(seconds=45)


def measure(kit_folder: Path, traffic: str) -> dict[str, float]:
    gap, count, backlog = TRAFFIC[traffic]
    with kit.mock_provider(kit_folder, "--latency", "0.5") as url:
        settings = kit.workload_settings(kit_folder, url)
        settings["workspaces"]["other"] = settings["workspaces"]["bench"]
        with kit.published(settings) as session:
            if backlog:
                kit.load(session, kit_folder, backlog, "other")
            refresh_marts(session.connection)
            due = _load_live(session, kit_folder, gap, count)
            with processes.up(session.project.folder) as pid, processes.peak_memory(pid) as peak:
                waits = sorted(_waits(session, due))
            runs = value(session.connection, "select count(*) from baremo_dagster.runs")
    figures = {"median_s": waits[count // 2], "p95_s": waits[-(-count * 95 // 100) - 1], "slowest_s": waits[-1]}
    return {"conversations": count} | {k: round(v, 1) for k, v in figures.items()} | {"runs": runs, "peak_mb": peak[0]}


def _load_live(session: Session, kit_folder: Path, gap: float, count: int) -> dict[str, datetime]:
    """Conversations whose last message is timed so that they go quiet one after another."""
    due, moment, chance = {}, datetime.now(UTC) + _START_UP, random.Random(1)
    path = session.project.folder / "live.jsonl"
    with path.open("w") as file:
        for conversation in kit.distinct_conversations(kit_folder, count):
            due[conversation["id"]] = moment
            messages = [each | {"sent_at": (moment - _QUIET).isoformat()} for each in conversation["messages"]]
            print(json.dumps(conversation | {"messages": messages}), file=file)
            moment += timedelta(seconds=gap * chance.uniform(0.5, 1.5))
    load_file(session, path, Placement(session.project.settings, "bench"))
    return due


def _waits(session: Session, due: dict[str, datetime]) -> list[float]:
    waits: dict[str, float] = {}
    query = "select conversation_id from baremo_analytics.fct_evaluations where workspace = 'bench'"
    while len(waits) < len(due):
        time.sleep(0.25)
        now = datetime.now(UTC)
        assert now < max(due.values()) + timedelta(minutes=5), "some conversations never reached the marts"
        for name in column(session.connection, query):
            waits.setdefault(name, (now - due[name]).total_seconds())
    return list(waits.values())


def main() -> None:
    parser = kit.parser(__doc__)
    parser.add_argument("--traffic", nargs="+", choices=TRAFFIC, default=list(TRAFFIC))
    options = kit.parse(parser)
    for traffic in options.traffic:
        kit.report({"due_to_marts": traffic} | measure(options.kit, traffic))


if __name__ == "__main__":
    main()
