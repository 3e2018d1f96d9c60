"""What a run prints when it ends."""

import shlex

from baremo.text import counted, shorten
from baremo.work import REASONS
from pipelines.cli import status
from pipelines.cli.drafts import mention_draft
from pipelines.cli.terminal import say, score, table, usd
from services.engine.jobs import Tally
from services.reporting import predates
from services.session import Session
from warehouse import reports, work_counts
from warehouse.connection import Row


def show(session: Session, tally: Tally, with_results: bool, hint: bool) -> None:
    is_outdated, example = False, None
    for agent, versions in session.catalog().versions.items() if with_results else ():
        totals = reports.totals(session.connection, *agent)
        if totals:
            example = _show_agent(session, agent, totals) or example
        used = totals.get("evaluation", {}).get("versions", [])
        is_outdated |= predates("evaluation", used, versions)
    graded = ", ".join(f"{count:,} {grader}" for grader, count in tally.graded.items()) or "nothing new"
    reused = f" ({tally.reused:,} already had this rubric and model)" if tally.reused else ""
    say(f"\nThis run graded {graded}{reused}: {counted(tally.calls, 'call')}, {usd(tally.cost_usd)}.", "bold")
    if tally.batched:
        say(f"It sent {counted(tally.batched, 'call')} in batches. A later run collects them, and enters their cost.")
    for error in dict.fromkeys(tally.batch_errors):
        say(f"A batch is held up, and the next run tries again. {error}", "red")
    # A grader that is switched off is no news after each run.
    status.show_ungraded([row for row in work_counts.by_state(session.connection) if row["reason"] != "disabled"])
    for reason, detail in ({stop.reason: stop.detail for stop in tally.stops.values()} | tally.details).items():
        if detail and reason in REASONS:
            say(f"  {reason}: {detail}", "red")
    if not mention_draft(session) and is_outdated:
        say(
            "\nSome of these results predate the current criteria. `baremo run --regrade` grades them again.",
            "yellow",
        )
    elif hint and example and tally.graded:
        say(f"\n`baremo explain {shlex.quote(example)}` shows the evidence behind a score.")
        say("After editing the criteria in baremo.yaml, `baremo run --regrade` shows the new scores.")
    elif not reports.any_conversation(session.connection):
        say("There are no conversations yet. Load some with `baremo run FILE`.")


def _show_agent(session: Session, agent: tuple[str, str], totals: dict[str, Row]) -> str | None:
    """Returns the id of its worst conversation."""
    title = "/".join(agent)
    if row := totals.get("evaluation"):
        title += f": mean score {score(row['mean_score'])}, {row['graded']:,} of {row['eligible']:,} evaluated"
    say(f"\n{title}", "bold")
    criteria = reports.criterion_totals(session.connection, *agent)
    names = [row["criterion"] for row in criteria]
    rows = [
        (
            row["criterion"] + (f" ({row['criterion_revision']})" if names.count(row["criterion"]) > 1 else ""),
            _result(row),
        )
        for row in criteria
    ]
    example = None
    for label, best in (("Best", True), ("Worst", False)):
        if (row := reports.extreme_evaluation(session.connection, *agent, best)) and row["conversation_id"] != example:
            example = row["conversation_id"]
            rows.append(
                (
                    f"{label}: {shorten(example, 40)} ({score(row['overall_score'])})",
                    shorten(row["summary"], 220),
                )
            )
    rows += [
        (grader.capitalize(), describe(totals[grader])) for grader, describe in _HEADLINES.items() if grader in totals
    ]
    table(None, rows, indent=2)
    return example


def _result(row: Row) -> str:
    if row["scored"]:
        text = f"mean {score(row['mean_points'])} / {row['max_points']} over {row['scored']:,}"
    elif decided := row["successes"] + row["failures"]:
        text = f"{row['successes'] / decided:.0%} yes ({row['successes']:,} of {decided:,})"
    else:
        text = "no result"
    text += ", lower is better" if row["lower_is_better"] else ""
    return text + (f", {row['left_out']:,} with too little to tell" if row["left_out"] else "")


def _objectives(row: Row) -> str:
    met = (
        f"{row['met'] / row['applied']:.0%} met ({row['met']:,} of {row['applied']:,})"
        if row["applied"]
        else "none applied"
    )
    return f"{met}, {row['pending_review']:,} to review, {counted(row['pending_learnings'], 'pending learning')}"


def _sentiment(row: Row) -> str:
    return f"{row['frustrated'] / row['graded']:.0%} were ever frustrated ({row['frustrated']:,} of {row['graded']:,})"


def _quality(row: Row) -> str:
    days = counted(row["graded_days_7d"], "graded day")
    return f"{row['score_7d_rounded']} ({row['band_7d']}) over {days} in the week to {row['local_date']}"


_HEADLINES = {"objectives": _objectives, "sentiment": _sentiment, "quality": _quality}
