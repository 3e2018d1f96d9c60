"""Times the commands that only read, and each grader's stage, on a small project and on a large one.

A command runs in its own process, start-up included. The stages run in one transaction that is rolled back, so
they leave the project as it was and their times leave out commits. They need the benchmark kit.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

from baremo.graders import GRADERS
from baremo.project import Settings
from baremo.readers.placement import Placement
from baremo.text import to_json
from baremo.trials.folder import trial_names
from benchmarks import kit
from benchmarks.processes import BAREMO
from benchmarks.web import fill
from services import publishing, sampling, suggestions
from services.engine import grade_due
from services.loading import load_body
from services.retention import enforce_retention
from services.session import Session, open_session
from services.shifts import Shift
from warehouse import embedded
from warehouse.connection import rows

AGENT = "timed-stages"
STAGE_LIMIT = timedelta(minutes=2)  # Other work may be due, and a stage takes that too.
# It rehearses the whole backfill, which writes every work row before it rolls back.
HEAVY = ("backfill --dry-run",)


class Timing(NamedTuple):
    name: str
    seconds: float
    cpu_seconds: float  # Baremo's own, without Postgres's or the mock's.
    done: int | None = None  # Of a stage: conversations loaded or drawn, grades stored, or agents merged.


def time_project(
    folder: Path,
    kit_folder: Path = kit.DEFAULT_KIT,
    repeats: int = 3,
    conversations: int = 200,
    leave_out: Collection[str] = (),
) -> Iterator[Timing]:
    """For a project that has been run. No call leaves this machine, whatever its judge is."""
    for name, arguments in _commands(folder).items():
        if name not in leave_out:
            yield statistics.median_low(_timed(name, partial(_run, folder, arguments)) for _ in range(repeats))
    if kit_folder.is_dir():
        yield from _stages(folder, kit_folder, conversations)
    else:
        print(f"The stages are not timed: there is no benchmark kit in {kit_folder}.", file=sys.stderr)


def _commands(folder: Path) -> dict[str, list[str]]:
    with open_session(folder) as session:
        query = "select * from baremo_raw.conversations order by conversation_key desc limit 1"
        (newest,), trials = rows(session.connection, query), trial_names(session.project)
    one = [f"--workspace={newest['workspace']}", "--", newest["conversation_id"]]
    plain = [
        *("--help", "check --offline", "status", "rejected", "review", "learnings", "quality", "calibrate"),
        *("token list", "db roles", "run --dry-run", "backfill --dry-run --sample 100", *HEAVY),
    ]
    commands = {name: name.split() for name in plain} | {
        "explain ID": ["explain", *one],
        "backfill --dry-run ID": ["backfill", "--dry-run", *one],
        "forget --dry-run ID": ["forget", "--dry-run", *one],
        "labels draw": ["labels", "draw", "sheet.csv"],
        "compare --dry-run": ["compare", "--dry-run", "--judge=openai:another", "--price", "1", "1"],
        "sql, a day's totals": ["sql", "select * from agg_grading_daily order by local_date desc limit 10"],
        "sql, the first of all rows": ["sql", "select conversation_id, status from fct_grading_status"],
    }
    if newest["visitor_id"]:
        commands["forget --dry-run --visitor"] = ["forget", "--dry-run", "--visitor", *one[:2], newest["visitor_id"]]
    return commands | {f"trial report {name}": ["trial", "report", name] for name in trials}


def _run(folder: Path, arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        command = [BAREMO, f"--project={folder.resolve()}", *arguments]
        subprocess.run(command, check=True, cwd=scratch, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


def _stages(folder: Path, kit_folder: Path, count: int) -> Iterator[Timing]:
    """A new agent, with every grader on, gets the kit's conversations as live ones."""
    with (
        kit.mock_provider(kit_folder) as url,
        open_session(folder) as own,
        own.connection.transaction(force_rollback=True),
    ):
        settings = _with_agent(own.project.settings, kit_folder, url)
        session = Session(replace(own.project, settings=settings), own.connection, own.clock)
        lane = next(iter(settings.workspaces)), AGENT
        body, placement = _live_conversations(kit_folder, count, session.clock.now()), Placement(settings, *lane)

        def grade(name: str) -> int:
            return grade_due(session, [name], Shift(session, STAGE_LIMIT).is_on).graded[name]

        stages = {
            "retention": lambda: enforce_retention(session),
            "nights due": lambda: len(sampling.nights_due(session)),
            "first version": lambda: len(publishing.publish(session, first_of=[lane])),
            "load": lambda: load_body(session, body, placement).conversations,
            "draw today": lambda: sampling.draw_today(session, *lane)[0].sampled,
            **{name: partial(grade, name) for name in GRADERS},
            "learnings": lambda: len(suggestions.merge_due(session, at_once=True)),
        }
        for name, stage in stages.items():
            yield _timed(f"stage: {name}", stage)


def _live_conversations(kit_folder: Path, count: int, now: datetime) -> bytes:
    lines = []
    for number, conversation in enumerate(kit.distinct_conversations(kit_folder, count)):
        messages = [message | {"sent_at": now} for message in conversation["messages"]]
        lines.append(to_json({"id": f"{AGENT}-{number}", "ended": True, "messages": messages}))
    return "\n".join(lines).encode()


def _with_agent(settings: Settings, kit_folder: Path, url: str) -> Settings:
    """Every agent gets the mock as its judge, at no price."""
    workload, edited = kit.workload_settings(kit_folder, url), settings.model_dump(exclude_unset=True)
    edited["judge"] = workload["judge"] | {"price": {"input": 0, "output": 0}}
    edited["waits"] = edited.get("waits", {}) | {"objectives_minutes": 0}
    for workspace in edited["workspaces"].values():
        for agent in workspace["agents"].values():
            agent.pop("judge", None)
    next(iter(edited["workspaces"].values()))["agents"][AGENT] = {
        "evaluation": workload["workspaces"]["bench"]["agents"]["support"]["evaluation"],
        "objectives": {"items": [{"title": "Solve it", "description": "The customer's request is dealt with."}]},
        "tool_calling": True,
        "quality": {"sample_size": 1000},
        "notify": ["file:never-sent.log"],  # Live messages are checked only if someone is listening.
    }
    return Settings.model_validate(edited)


def _timed(name: str, action: Callable[[], int | None]) -> Timing:
    started, cpu = time.perf_counter(), sum(os.times()[:4])
    done = action()
    return Timing(name, time.perf_counter() - started, sum(os.times()[:4]) - cpu, done)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=20_000, help="in the filled project")
    parser.add_argument("--project", type=Path, help="time this one instead of the demo and the filled one")
    parser.add_argument("--kit", type=Path, default=kit.DEFAULT_KIT)
    parser.add_argument("--repeats", type=int, default=3, help="of each command, whose median is shown")
    parser.add_argument("--light", action="store_true", help=f"leave out {', '.join(HEAVY)}")
    options = parser.parse_args()

    def show(title: str, folder: Path) -> None:
        print(f"\n{title:44}{'seconds':>8}{'CPU':>8}{'done':>8}")
        for name, seconds, cpu, done in time_project(
            folder, options.kit, options.repeats, leave_out=HEAVY if options.light else ()
        ):
            print(f"{name:44}{seconds:8.2f}{cpu:8.2f}{'' if done is None else done:>8}", flush=True)

    if options.project:
        return show(str(options.project), options.project)
    os.environ.pop("BAREMO_DATABASE_URL", None)  # Each gets a warehouse of its own.
    with tempfile.TemporaryDirectory(prefix="baremo-bench-") as name:
        demo, filled = Path(name).resolve() / "demo", Path(name).resolve() / "filled"
        try:
            subprocess.run([BAREMO, "demo", demo], check=True, stdout=subprocess.DEVNULL)
            show("The demo", demo)
            show(f"{fill(filled, options.conversations):,} conversations", filled)
        finally:
            for folder in filter(Path.exists, (demo, filled)):
                embedded.remove(embedded.server_folder(folder))
    return None


if __name__ == "__main__":
    main()
