"""`trial review`."""

import getpass
from contextlib import suppress
from pathlib import Path

from baremo.calls import Json
from baremo.errors import UserError
from baremo.text import counted
from baremo.trials.findings import MEANINGS
from baremo.trials.review import OUTCOMES, typed
from pipelines.cli.terminal import complain, say, table
from pipelines.cli.trials import registered
from services.session import Session
from services.trials.results import TaskToReview, decide, review_queue, task_to_review


def review(
    folder: Path, name: str | None, configuration: str | None, case: str | None, again: bool, reviewer: str | None
) -> None:
    with registered(folder, name) as (session, trial):
        keys, decided = review_queue(session, trial.name, configuration, case, again), 0
        if not keys:
            say("No finished task that matches is waiting for a decision. `--again` includes the decided ones.")
            return
        with suppress(EOFError, KeyboardInterrupt):
            for position, key in enumerate(keys, 1):
                task = task_to_review(session, key)
                say(f"\nTask {position:,} of {len(keys):,}: case {task.case.id}", "bold")
                _show(task)
                decided += _ask(session, task, reviewer or getpass.getuser())
    say(f"\nSaved {counted(decided, 'decision')}, with {len(keys) - decided:,} left.")


def _show(task: TaskToReview) -> None:
    table(None, [[task.case.request]], indent=4)
    rows = [[name, *(text or "(no key)" for text in prepared), expected] for name, prepared, expected in task.fields()]
    table(["field", *["prepared"] * len(task.records), "expected"], rows, indent=2)
    seen = "; ".join(MEANINGS[kind].title + (f" ({field})" if field else "") for kind, field in task.findings)
    say(f"Provisionally {task.provisional_outcome}. {seen}")


def _ask(session: Session, task: TaskToReview, reviewer: str) -> bool:
    started, decisions = session.clock.now(), {decision[0]: decision for decision in OUTCOMES}
    offered = [f"[{key}]{name[1:]}" for key, name in decisions.items() if name not in task.obstacles]
    while True:
        answer = input(f"{', '.join(offered)}, [s]kip, [q]uit: ").strip().lower()
        if answer in ("q", "quit"):
            raise EOFError
        if answer in ("s", "skip"):
            return False
        if (decision := decisions.get(answer[:1])) and decision.startswith(answer):
            changes = _read_changes(task) if decision == "correct" and decision not in task.obstacles else None
            seconds = (session.clock.now() - started).total_seconds()
            try:
                decide(session, task.task_key, decision, reviewer, seconds, changes)
            except UserError as error:
                complain(str(error))
            else:
                return True


def _read_changes(task: TaskToReview) -> Json:
    say("Write field=value, one on each line, then an empty line. `field=` makes it absent.")
    changes = {}
    while line := input("> ").strip():
        field, equals, text = (part.strip() for part in line.partition("="))
        if equals:
            changes[field] = typed(text, field, task.contract)
        else:
            complain("Write field=value.")
    return changes
