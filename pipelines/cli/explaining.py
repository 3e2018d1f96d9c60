"""`explain`: why one conversation has the grades it has, or none."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from rich.text import Text

from baremo.calls import Json
from baremo.text import counted
from baremo.versions import Catalog
from baremo.work import REASONS, Work
from pipelines.cli.drafts import mention_draft
from pipelines.cli.terminal import local_time, plain, say, score, table, usd
from services.reporting import Explanation, explain, predates
from services.session import open_session
from warehouse.grades import Grade

Numbers = dict[str, int]  # Each message's present number, by id.
_COLOURS = {"success": "green", "failure": "red", "unknown": "dim", "unscored": "dim"}


def show(folder: Path, conversation_id: str, workspace: str | None) -> None:
    with open_session(folder) as session:
        found, catalog = explain(session, conversation_id, workspace), session.catalog()
        conversation, zone = found.conversation, catalog.zones[found.conversation.workspace]
        start, end = (local_time(at, zone) for at in (conversation.started_at, conversation.last_message_at))
        span = "with no times" if conversation.times_estimated else f"{start} to {end} ({zone.key})"
        say(f"{conversation.id}, with {conversation.workspace}/{conversation.agent}", "bold")
        say(f"{counted(len(conversation.turns), 'message')}, {span}")
        for work in found.work:
            _show_work(found, work, catalog)
        mention_draft(session)


def _show_work(found: Explanation, work: Work, catalog: Catalog) -> None:
    zone = catalog.zones[work.workspace]
    whose = "" if work.agent == found.conversation.agent else f" of {work.agent}"
    say(f"\n{work.grader}{whose}: {work.status}" + (f" ({work.reason})" if work.reason else ""), "bold")
    if work.reason:
        due = f" Due {local_time(work.due_at, zone)}." if work.due_at else ""
        say(f"  {REASONS[work.reason]}{due} {work.detail or ''}".rstrip())
    grade = next((grade for grade in found.grades if grade.grade_id == work.grade_id), None)
    if grade:
        read = f"{counted(len(grade.message_ids), 'message')}{', shortened to fit' if grade.is_truncated else ''}"
        when = local_time(grade.graded_at, zone)
        say(f"  Graded {when} by {grade.model} under version {grade.agent_version}, on {read}.")
        if work.is_stale:
            say(
                "  It is stale: the conversation has changed since. `baremo backfill` grades it as it stands.",
                "yellow",
            )
        if predates(work.grader, [grade.agent_version], catalog.versions[work.workspace, work.agent]):
            say("  It predates the current version. `baremo run --regrade` grades it again.", "yellow")
        _RESULTS[work.grader](grade, {turn.message.id: turn.number for turn in found.conversation.turns})
    if calls := [call for call in found.calls if (call["agent"], call["grader"]) == (work.agent, work.grader)]:
        outcomes = ", ".join(f"{n} {outcome}" for outcome, n in Counter(call["outcome"] for call in calls).items())
        say(f"  {counted(len(calls), 'call')} ({outcomes}): {usd(float(sum(call['cost_usd'] or 0 for call in calls)))}")


def _show_evaluation(grade: Grade, numbers: Numbers) -> None:
    say(f"  Overall: {score(grade.score)}. {grade.result['summary']}")
    rows = []
    for row in grade.result["criteria"]:
        points = row["points"] if row["max_points"] == 100 else f"{row['points']} / {row['max_points']}"
        result = plain(row["outcome"] if row["points"] is None else points, _COLOURS.get(row["outcome"], ""))
        rows.append((row["criterion"], result, row["reliability"], _grounds(row["reasoning"], row, numbers)))
    table(("criterion", "result", "reliability", "why"), rows, indent=2)


def _grounds(reasoning: str | None, row: Json, numbers: Numbers) -> Text:
    lines = [plain(reasoning or "The judge gave no result.")]
    for citation in row["evidence"]:
        source = " ".join(filter(None, [citation["source"].replace("_", " "), citation["label"]]))
        lines.append(plain(f"message {numbers.get(citation['message_id'])}, {source}: “{citation['quote']}”", "cyan"))
    if row["score"] is not None and not row["evidence"]:
        lines.append(plain("No checked evidence.", "yellow"))
    if row["dropped_citations"]:
        lines.append(plain(f"{counted(row['dropped_citations'], 'quote')} not found, and dropped.", "yellow"))
    return Text("\n").join(lines)


_RESULTS: dict[str, Callable[[Grade, Numbers], None]] = {"evaluation": _show_evaluation}
