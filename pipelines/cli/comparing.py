"""`compare`."""

from collections import Counter
from itertools import count
from pathlib import Path

from baremo.text import counted, shorten
from pipelines.cli.calibrating import kappa, share
from pipelines.cli.terminal import Activity, complain, confirm, say, table, usd
from services import comparing
from services.calibrating import bring_marts_up_to_date
from services.comparing import Comparison, Entry, Proposal
from services.comparison_report import Accuracy, Report, report_of
from services.labelling import published_lanes
from services.session import open_session


def compare(
    folder: Path, workspace: str | None, agent: str | None, proposal: Proposal, flips: int, dry_run: bool, yes: bool
) -> int:
    with open_session(folder) as session:
        lanes = published_lanes(session.catalog(), workspace, agent)
        planned = comparing.plan(session, lanes, proposal, need_key=not dry_run)
        calls, cost = comparing.estimate(planned)
        say(f"Estimate: {counted(calls, 'call')}, about {usd(cost)}. Grades that are already paid for are reused.")
        if dry_run:
            say("This was a dry run: nothing was stored and no judge was called.")
        if dry_run or not (yes or not calls or confirm("Go ahead?")):
            return 0
        done, total = count(1), len(list(comparing.unpaid(planned)))
        with Activity() as activity:
            spent = comparing.run(session, planned, lambda: activity.show("Comparing", next(done), total))
            activity.show("Building the marts")
            bring_marts_up_to_date(session.connection)
        for comparison in planned:
            say(f"\n{'/'.join(comparison.lane)}, {comparison.grader}", "bold")
            if report := report_of(session.connection, comparison):
                _show(comparison, report, flips)
            else:
                say("  No conversation has a grade from both sides.")
    say(f"\nThis cost {usd(spent)}, and changed no grade. Ranges are 95% intervals.")
    faults = Counter(entry.fault for entry in comparing.unpaid(planned))
    for fault, times in faults.most_common(5):
        complain(f"{counted(times, 'grade')} missing. {fault}")
    return int(bool(faults))


def _show(comparison: Comparison, report: Report, flips: int) -> None:
    version, (ours, theirs) = f"version {comparison.published.number}", comparison.pairs[0]
    sides = [
        ("published", version, _judge(ours), usd(report.published_usd * 1000)),
        ("candidate", "draft" if comparison.is_draft else version, _judge(theirs), usd(report.candidate_usd * 1000)),
    ]
    table(("", "rubric", "judge", "cost of 1,000 conversations"), sides, indent=2)
    kind = "labelled" if comparison.is_labelled else "sampled"
    say(f"\n  On {counted(report.conversations, f'{kind} conversation')}:")
    lines = [
        (each.item, share(each.agreement, "agreement"), kappa(each.agreement), len(each.flips)) for each in report.items
    ]
    table(("item", "the two agree", "kappa", "flips"), lines, indent=2)
    if report.unmatched:
        say(f"  Not on both sides with the same name and scale: {', '.join(report.unmatched)}.")
    if labelled := [(each.item, *_against_labels(each.accuracy)) for each in report.items if each.accuracy]:
        say()
        table(("item", "labels", "published is right", "candidate is right", "candidate is"), labelled, indent=2)
    flipped = [
        (
            each.item,
            flip.conversation_id,
            flip.published,
            flip.candidate,
            flip.label,
            shorten(flip.reasoning or "", 160),
        )
        for each in report.items
        for flip in each.flips[:flips]
    ]
    if flipped:
        say()
        table(("flip", "conversation", "published", "candidate", "label", "the candidate's reason"), flipped, indent=2)


def _judge(entry: Entry) -> str:
    limits = entry.judging.limits
    return (
        limits.model if entry.judging.brief.items_per_call else f"{limits.model}, {limits.criteria_per_call} per call"
    )


def _against_labels(accuracy: Accuracy) -> tuple[object, ...]:
    ours, theirs, gain = accuracy
    verdict = ("better" if gain.higher > gain.lower else "worse") if gain.is_clear else "not clearly different"
    return (
        ours["labels"],
        f"{share(ours, 'agreement')}, kappa {kappa(ours)}",
        f"{share(theirs, 'agreement')}, kappa {kappa(theirs)}",
        f"{verdict}: mends {gain.higher}, breaks {gain.lower}",
    )
