"""`calibrate`."""

import shlex
from pathlib import Path

from baremo.text import counted, shorten
from pipelines.cli.terminal import say, table
from services.calibrating import Calibration, bring_marts_up_to_date, calibrations
from services.labelling import published_lanes
from services.session import open_session
from warehouse.connection import Row


def share(row: Row, name: str) -> str:
    """A rate with its 95% interval."""
    if row[name] is None:
        return "not known"
    return f"{row[name]:.1%} ({row[f'{name}_low'] * 100:.1f} to {row[f'{name}_high'] * 100:.1f})"


def kappa(row: Row) -> str:
    return "not known" if row["kappa"] is None else f"{row['kappa']:z.2f}"


def show(folder: Path, workspace: str | None, agent: str | None, disagreements: int) -> None:
    with open_session(folder) as session:
        catalog = session.catalog()
        lanes = published_lanes(catalog, workspace, agent)
        bring_marts_up_to_date(session.connection)
        for lane in lanes:
            say("/".join(lane), "bold")
            found = calibrations(session.connection, lane, catalog.versions[lane][-1], disagreements)
            if not found:
                say("  It has no criteria, objectives or quality checks to label.")
            for calibration in found:
                _show_item(calibration)
            say()
    say("Ranges are 95% intervals. `baremo labels draw FILE` writes random conversations to label.")


def _show_item(calibration: Calibration) -> None:
    item, judges = calibration.item, [row for row in calibration.judges if row["labels"]]
    for row in judges:
        say(f"\n  {item.name} ({item.grader}), judged by {row['model']}", "bold")
        _show_judge(calibration, row)
    if not calibration.judges:
        say(f"  {item.name} ({item.grader}): nothing is graded or labelled under this wording yet.")
    elif not judges:
        needed = calibration.judges[0]["labels_needed"]
        say(f"  {item.name} ({item.grader}): too few labels to measure the judge. At least {needed} more are needed.")
    if calibration.rates:
        _show_rates(calibration.rates)
    elif judges and not item.max_points:
        say("    There is no corrected rate, which needs random labels on current verdicts.")
    if calibration.judges and (unjudged := calibration.judges[0]["labels_without_verdict"]):
        say(f"    Labels with no verdict on this wording to set beside them: {unjudged:,}. `baremo backfill` grades.")
    if calibration.left_behind:
        say(
            f"    {counted(calibration.left_behind, 'conversation')} labelled under an earlier wording. If it means "
            f"the same: baremo labels carry {shlex.quote(item.name)}"
        )
    if judges:
        say()


def _show_judge(calibration: Calibration, row: Row) -> None:
    item = calibration.item
    if row["labels_needed"]:
        sides = [counted(row[f"{side}s_needed"], side) for side in ("positive", "negative") if row[f"{side}s_needed"]]
        among = f", including {' and '.join(sides)}" if sides else ""
        say(
            f"    Too few labels to rely on these figures. At least {row['labels_needed']} more needed{among}.",
            "yellow",
        )
    figures = [
        ("labels", f"{row['labels']:,}", f"{row['random_labels']:,} drawn at random"),
        ("agreement", share(row, "agreement"), f"{row['agreed']:,} of {row['labels']:,}"),
        ("sensitivity", share(row, "sensitivity"), f"{row['true_positives']:,} of {row['positives']:,} positives"),
        ("specificity", share(row, "specificity"), f"{row['true_negatives']:,} of {row['negatives']:,} negatives"),
        ("balanced accuracy", share(row, "balanced_accuracy"), ""),
        ("Cohen's kappa", kappa(row), "weighted" if item.max_points else ""),
    ]
    if row["mean_points_error"] is not None:
        figures.append(("mean error", f"{row['mean_points_error']:.2f}", f"of {item.max_points} points"))
    table(None, figures, indent=4)
    if matrix := calibration.matrix(row):
        table(("label \\ verdict", *matrix), [[label, *counts] for label, counts in matrix.items()], indent=4)
    if disagreements := [each for each in calibration.disagreements if each["model"] == row["model"]]:
        say(f"    Disagreements, {len(disagreements)} of {row['labels'] - row['agreed']:,}:")
        lines = [
            (d["conversation_id"], d["label"], d["verdict"], shorten(d["reasoning"] or "", 200)) for d in disagreements
        ]
        table(("conversation", "label", "verdict", "the judge's reason"), lines, indent=4)


def _show_rates(rates: list[Row]) -> None:
    lines = [
        (
            f"{row['first_date']} to {row['last_date']}",
            f"{share(row, 'judge_rate')} of {row['judged']:,}",
            f"{share(row, 'label_rate')} of {row['labels']:,}",
            share(row, "corrected_rate") if row["is_evenly_sampled"] else "none: the labels are heaped on some days",
        )
        for row in rates
    ]
    table(("days", "the judge's rate", "random labels alone", "corrected rate"), lines, indent=4)
