"""`init` and `demo`."""

import shlex
from pathlib import Path
from textwrap import indent

from baremo.clock import Clock
from baremo.project_folder import read_project
from pipelines.cli.terminal import say, table
from services import scaffolding


def init(folder: Path, sample: Path | None = None) -> None:
    scaffolding.start_project(folder)
    judge = read_project(folder).settings.judge
    assert judge
    say(f"Wrote {folder / 'baremo.yaml'}, with {judge.model} as the judge and three example criteria.\n")
    say("Next:", "bold")
    steps = [
        ("edit baremo.yaml", "Set the language and timezone, and write your own criteria."),
        (f"export {judge.provider.upper()}_API_KEY=...", "The judge's key. `baremo check` tries it."),
        (
            "baremo run chats.csv",
            "One message per row: conversation_id, role, text and, if you have it, sent_at.",
        ),
    ]
    if sample:
        steps[-1] = (f"baremo run {shlex.quote(str(sample.resolve() if _from(folder) else sample))}", "Grade it.")
    table(None, _from(folder) + steps, indent=2)


def demo(folder: Path, judge: str | None) -> int:
    from pipelines.cli import running, trials
    from pipelines.cli.ingesting import Inputs
    from services.demo import make_demo, refuse_real_data

    is_rerun = (folder / "baremo.yaml").exists()
    conversations = make_demo(folder, Clock().now(), judge)
    refuse_real_data(folder)
    settings = read_project(folder).settings.judge
    is_recorded = settings is not None and settings.provider == "recorded"
    say(f"The demo project is in {folder}. Its conversations are fictional and model-written.")
    if is_recorded:
        say(
            "No judge is called: its answers are recorded and model-written, and say nothing of a live judge's quality."
        )
    say()
    trials.run_demo_trial(folder)
    code = running.run(folder, Inputs([conversations]), regrade=is_rerun and judge is not None, hint=False)
    _show_follow_ups(folder)
    say("\nTry next:", "bold")
    steps = [
        ("baremo explain ventas-21", "One conversation's grades, with their evidence."),
        ("baremo review; baremo learnings", "What went wrong, and what to tell the agents."),
        ("baremo quality", "The last nights' audits, and what they flagged."),
        ("baremo trial report", "Which automation prepares CRM records better, and how sure that is."),
        ('baremo sql "table agg_evaluation_daily"', "The marts are plain Postgres tables."),
        ("baremo up", "The review app, and the Dagster UI with the sensors running."),
        ("baremo demo . --judge openai:gpt-6-luna", "The same conversations before a live judge."),
        ("baremo down", "Stop the demo's Postgres."),
        ("baremo init ../my-project", "Start on your own conversations."),
    ]
    table(None, _from(folder) + steps, indent=2)
    return code


def _show_follow_ups(folder: Path) -> None:
    from pipelines.cli import trials
    from services import converting
    from services.reporting import find_conversation
    from services.session import open_session
    from warehouse import learnings, reports

    if (folder / "alerts.log").exists():
        say("\nA frustration alert, sent to alerts.log:", "bold")
        say(indent((folder / "alerts.log").read_text(encoding="utf-8").partition("\n\n")[0], "  "))
    with open_session(folder) as session:
        for learning in learnings.ranked(session.connection, None, None, "pending")[:1]:
            say(f"\nThe top learning, from {learning['conversations']} conversations of {learning['agent']}:", "bold")
            say(f"  {learning['text']}")
        for flagged in reports.recent_quality(session.connection, "andina", None)[1][:1]:
            path, _ = converting.convert(session, find_conversation(session, flagged["conversation_id"], "andina"))
            say(f"\nQuality flagged {flagged['conversation_id']}, which is now a regression test:", "bold")
            say(f"  {flagged['reason']}: {path.relative_to(session.project.folder)}")
        trials.show_headlines(session, trials.DEMO_TRIAL)


def _from(folder: Path) -> list[tuple[str, str]]:
    return [] if folder.resolve() == Path.cwd() else [(f"cd {shlex.quote(str(folder))}", "")]
