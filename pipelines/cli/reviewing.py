"""`review` and `learnings`."""

import getpass
from pathlib import Path

from baremo.text import shorten
from pipelines.cli.terminal import say, score, table
from services import reviewing
from services.reporting import find_conversation
from services.session import Session, open_session
from warehouse import learnings, reviews

LISTED = 50


def list_problems(folder: Path, workspace: str | None, agent: str | None, status: str | None) -> None:
    with open_session(folder) as session:
        rows = reviewing.newest_problems(session, workspace, agent, status, LISTED + 1)
        if not rows:
            say(_why_empty(session, f"No problematic conversation is {status}." if status else "None is problematic."))
            return
    lines = [
        (
            r["conversation_id"],
            f"{r['workspace']}/{r['agent']}",
            r["local_date"],
            score(r["score"]),
            r["review_status"],
            shorten(r["summary"], 200),
        )
        for r in rows[:LISTED]
    ]
    table(("conversation", "agent", "date", "score", "review", "summary"), lines)
    if len(rows) > LISTED:
        say(f"These are the newest {LISTED}. The mart fct_objective_evaluations has them all.")
    say("`baremo explain ID` shows why. `baremo review ID` marks it as reviewed.")


def mark(folder: Path, conversation_ids: list[str], workspace: str | None, agent: str | None) -> None:
    with open_session(folder) as session:
        for conversation_id in conversation_ids:
            reviewing.mark_reviewed(
                session, find_conversation(session, conversation_id, workspace), agent, getpass.getuser()
            )
            say(f"Marked {conversation_id} as reviewed.")


def list_learnings(folder: Path, workspace: str | None, agent: str | None, status: str | None) -> None:
    with open_session(folder) as session:
        session.catalog().matching(workspace, agent)
        rows = learnings.ranked(session.connection, workspace, agent, status)
        if not rows:
            say(_why_empty(session, f"No learning is {status}." if status else "There are no learnings."))
            return
    lines = [
        (r["learning_key"], f"{r['workspace']}/{r['agent']}", r["conversations"], r["status"], r["text"]) for r in rows
    ]
    table(("number", "agent", "conversations", "status", "suggestion"), lines)
    say(
        "`baremo learnings apply NUMBER` adds one to the instructions, reworded with --text. `discard NUMBER` drops it."
    )


def apply(folder: Path, number: int, text: str | None) -> None:
    with open_session(folder) as session:
        edit = reviewing.apply_learning(session, number, text)
    for line in edit.diff(context=1):
        say(line, "green" if line.startswith("+") else "dim")
    say(f"Added to {edit.path.name}. Give your agent the new instructions, and `baremo publish` them.")


def discard(folder: Path, number: int) -> None:
    with open_session(folder) as session:
        reviewing.discard_learning(session, number)
    say(f"Discarded learning {number}.")


def _why_empty(session: Session, otherwise: str) -> str:
    current = [versions[-1].settings.objectives for versions in session.catalog().versions.values()]
    if not any(objectives.enabled and objectives.items for objectives in current):
        return "Objectives needed: list some under `objectives` in baremo.yaml, then `baremo publish`."
    return otherwise if reviews.any_graded(session.connection) else "Objectives are on, with no results yet."
