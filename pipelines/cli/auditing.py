"""`quality`, `quality today` and `quality convert`."""

from pathlib import Path

from baremo.copies import CUT
from baremo.project_folder import read_project
from baremo.regression import RegressionTest
from baremo.text import counted
from baremo.yaml_files import read_yaml
from pipelines.cli.results import coloured
from pipelines.cli.terminal import say, table
from services import converting, publishing, regrading, sampling
from services.reporting import find_conversation
from services.session import open_session
from warehouse import reports
from warehouse.queue import count_due


def show(folder: Path, workspace: str | None, agent: str | None) -> None:
    with open_session(folder) as session:
        session.catalog().matching(workspace, agent)
        days, flagged = reports.recent_quality(session.connection, workspace, agent)
    if not days:
        say("There are no quality results. Write `tool_calling: true` and `quality: {daily: true}` for an agent,")
        say("then `baremo publish`. `baremo quality today` grades a sample at once.")
        return
    lines = [
        (
            f"{d['workspace']}/{d['agent']}",
            d["local_date"],
            f"{d['conversations']} of {d['sampled']}",
            d["flagged"],
            d["score_rounded"],
            coloured(d["band"]),
            d["score_7d_rounded"],
        )
        for d in days
    ]
    table(("agent", "day", "graded", "flagged", "score", "band", "7 days"), lines)
    if flagged:
        say()
        table(("flagged", "day", "reason"), [(r["conversation_id"], r["local_date"], r["reason"]) for r in flagged])
        say("`baremo explain ID` shows what happened. `baremo quality convert ID` makes a regression test of it.")


def today(folder: Path, workspace: str | None, agent: str | None, dry_run: bool) -> int:
    from pipelines.cli import running
    from pipelines.cli.ingesting import Inputs
    from services.checking import judges_of

    judges_of(read_project(folder).settings, need_key=not dry_run)
    with open_session(folder) as session:

        def draw() -> list[sampling.Draw]:
            publishing.publish_new_agents(session)
            return sampling.draw_today(session, workspace, agent)

        if dry_run:
            running.agree(session, draw, dry_run, yes=False)
            return 0
        draws = draw()
        for each in draws:
            if each.uses_left is None:
                say(f"{'/'.join(each.lane)} has reached today's limit.")
            else:
                found = (
                    f"sampled {counted(each.sampled, 'conversation')}" if each.sampled else "nothing new to grade today"
                )
                say(f"{'/'.join(each.lane)}: {found}, with {counted(each.uses_left, 'use')} left.")
        regrading.try_judges_again(session)  # An earlier sample may still be waiting.
        is_due = count_due(session.connection, session.clock.now(), ["quality"])
        return running.run_pipeline(session, Inputs(), hint=False) if is_due else 0


def convert(folder: Path, conversation_id: str, workspace: str | None, agent: str | None) -> None:
    with open_session(folder) as session:
        path, is_new = converting.convert(session, find_conversation(session, conversation_id, workspace), agent)
    say(f"Wrote {path}. `baremo test` plays it to your agent." if is_new else f"It is already a test: {path}")
    if CUT in read_yaml(path, RegressionTest).expected:
        say(f"Its `expected` has a {CUT} where the judge copied the transcript. Complete it there.", "yellow")
