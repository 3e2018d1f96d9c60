"""`explain`: why one conversation has the grades it has, or none."""

import shlex
from collections import Counter
from pathlib import Path

from baremo.graders import GRADERS
from baremo.text import counted
from baremo.versions import Catalog
from baremo.work import REASONS, Work
from pipelines.cli.drafts import mention_draft
from pipelines.cli.results import SHOW_RESULT
from pipelines.cli.terminal import local_time, say, usd
from services.reporting import Explanation, explain, predates
from services.session import open_session


def show(folder: Path, conversation_id: str, workspace: str | None) -> None:
    with open_session(folder) as session:
        found, catalog = explain(session, conversation_id, workspace), session.catalog()
        conversation, zone = found.conversation, catalog.zones[found.conversation.workspace]
        start, end = (local_time(at, zone) for at in (conversation.started_at, conversation.last_message_at))
        span = "with no times" if conversation.times_estimated else f"{start} to {end} ({zone.key})"
        say(f"{conversation.id}, with {conversation.workspace}/{conversation.agent}", "bold")
        extent = f"{counted(len(conversation.turns), 'message')}, {span}"
        say(REASONS["transcript_deleted"] if conversation.is_expired else extent)
        for work in sorted(found.work, key=lambda work: list(GRADERS).index(work.grader)):
            _show_work(found, work, catalog)
        if all(work.grader != "quality" for work in found.work):
            say("\nquality: not sampled", "bold")
        mention_draft(session)


def _show_work(found: Explanation, work: Work, catalog: Catalog) -> None:
    zone = catalog.zones[work.workspace]
    whose = "" if work.agent == found.conversation.agent else f" of {work.agent}"
    if work.part:
        turn = found.conversation.turn_of(work.part) if work.grader == "frustration" else None
        whose += f", live on message {turn.number}" if turn else f" on {work.part}"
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
            command = f"baremo backfill {shlex.quote(found.conversation.id)}"
            say(f"  It is stale: the conversation has changed since. `{command}` grades it as it stands.", "yellow")
        if predates(work.grader, [grade.agent_version], catalog.versions[work.workspace, work.agent]):
            say("  It predates the current version. `baremo run --regrade` grades it again.", "yellow")
        SHOW_RESULT[work.grader](grade, found.conversation)
    own = [each for each in found.work if (each.agent, each.grader) == (work.agent, work.grader)]
    calls = [call for call in found.calls if (call["agent"], call["grader"]) == (work.agent, work.grader)]
    if calls and work is own[-1]:
        outcomes = ", ".join(f"{n} {outcome}" for outcome, n in Counter(call["outcome"] for call in calls).items())
        say(f"  {counted(len(calls), 'call')} ({outcomes}): {usd(float(sum(call['cost_usd'] or 0 for call in calls)))}")
