"""`status`: the backlog and the spend."""

from collections import Counter
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from zoneinfo import ZoneInfo

from baremo.text import counted
from baremo.versions import Catalog
from baremo.work import REASONS
from pipelines.cli.drafts import mention_draft
from pipelines.cli.terminal import local_time, say, table, usd
from services.session import Session, open_session
from warehouse import batches, ledger, outbox, queue, reports, work_counts
from warehouse.connection import Row
from warehouse.queue import Lane

_STATUSES = ("graded", "waiting", "skipped", "failed")
_BATCHES_SHOWN = 20


def show(folder: Path) -> None:
    with open_session(folder) as session:
        connection, catalog, now = session.connection, session.catalog(), session.clock.now()
        counts = work_counts.by_state(connection)
        for workspace, zone in catalog.zones.items():
            funds = ledger.read_funds(connection, workspace, now)
            monthly = f" of {usd(funds.monthly)}" if funds.monthly is not None else ""
            today = f"{usd(funds.spent_today)} of {usd(funds.daily)} today"
            say(f"{workspace}: spent {today}, {usd(funds.spent_this_month)}{monthly} this month", "bold")
            if funds.unsure_today:
                say(f"  {usd(funds.unsure_today)} of today's is the most that unanswered calls could have cost.")
            own = [row for row in counts if row["workspace"] == workspace]
            lines = [
                _line(session, catalog, key, list(rows))
                for key, rows in groupby(own, key=itemgetter("workspace", "agent", "grader"))
            ]
            if lines:
                table(("agent", "version", "grader", *_STATUSES, "stale", "first due"), lines, indent=2)
            else:
                say("  No conversations yet. Load some with `baremo run FILE`.")
            _show_batches(batches.summary(connection, workspace), zone)
            say()
        show_ungraded(counts)
        for reason, detail in work_counts.examples(connection, {row["reason"] or "" for row in counts}).items():
            say(f"  {reason}: {detail}", "red")
        for row in outbox.undelivered(connection):
            say(f"{counted(row['count'], 'notification')} waiting to be sent. {row['error'] or ''}", "yellow")
        for load in reports.troubled_files(connection):
            trouble = load["error"] or f"{counted(load['rejected'], 'row')} set aside in baremo_raw.rejected_rows."
            say(f"{load['file']}: {trouble}", "yellow")
        mention_draft(session)


def _line(session: Session, catalog: Catalog, key: tuple[str, str, str], counts: list[Row]) -> tuple[object, ...]:
    workspace, agent, grader = key
    totals = {status: sum(row["count"] for row in counts if row["status"] == status) for status in _STATUSES}
    version = catalog.current(workspace, agent)
    due_at = queue.first_due(session.connection, Lane(workspace, agent), grader) if totals["waiting"] else None
    numbers = [f"{number:,}" for number in (*totals.values(), sum(row["stale"] for row in counts))]
    return agent, version and version.number, grader, *numbers, due_at and local_time(due_at, catalog.zones[workspace])


def _show_batches(out: list[Row], zone: ZoneInfo) -> None:
    if not out:
        return
    reserved = usd(sum(row["reserved_usd"] for row in out))
    say(f"  {counted(len(out), 'batch', 'batches')} under way, with {reserved} reserved:")
    lines = [
        (row["agent"], row["grader"], row["calls"], row["state"], local_time(row["opened_at"], zone), row["remote_id"])
        for row in out[:_BATCHES_SHOWN]
    ]
    table(("agent", "grader", "calls", "state", "since", "provider's id"), lines, indent=2)
    for error in dict.fromkeys(row["error"] for row in out if row["error"]):
        say(f"  {error}", "red")


def show_ungraded(counts: list[Row]) -> None:
    totals: Counter[tuple[str, str]] = Counter()
    for row in counts:
        if row["reason"]:
            totals[row["status"], row["reason"]] += row["count"]
    if totals:
        say("Not graded:")
        table(
            None,
            [(f"{n:,}", status, reason, REASONS[reason]) for (status, reason), n in sorted(totals.items())],
            indent=2,
        )
