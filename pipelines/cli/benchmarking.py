"""`benchmark`."""

import shlex
from pathlib import Path

from baremo.judge_choice import JudgeChoice
from baremo.public_labels import DATA_SETS
from pipelines.cli import running
from pipelines.cli.calibrating import kappa, share
from pipelines.cli.ingesting import Inputs
from pipelines.cli.terminal import complain, say, table
from resources.judges.profile import profile_of
from services import benchmarking
from services.session import open_session
from warehouse.changes import existing_marts


def run(data: Path, folder: Path, choice: JudgeChoice, sample: int, budget: float, dry_run: bool, yes: bool) -> int:
    judge = profile_of(choice.applied_to(None), need_key=not dry_run).settings
    found = benchmarking.read_examples(data, sample)
    conversations = benchmarking.make_project(folder, found, judge, budget)
    # A backfill, so that another judge in the same folder grades again and the same judge pays nothing.
    code = running.run(folder, Inputs([conversations]), regrade=True, dry_run=dry_run, yes=yes, hint=False)
    with open_session(folder) as session:
        is_graded = not dry_run and "fct_labels" in existing_marts(session.connection)
        scores = [benchmarking.score(session.connection, *each, judge.model) for each in found if is_graded]
    if scores:
        say(f"\n{judge.model} against the public labels, with 95% intervals:", "bold")
        lines = [
            (
                data_set.name,
                data_set.question,
                f"{row['labels']:,} of {labels:,}",
                f"{row['true_positives']:,} of {row['positives']:,}",
                f"{row['true_negatives']:,} of {row['negatives']:,}",
                share(row, "balanced_accuracy"),
                kappa(row),
            )
            for data_set, labels, row in scores
        ]
        table(("data set", "question", "judged", "yes found", "no found", "balanced accuracy", "kappa"), lines)
        say("\n".join(score.data_set.credit for score in scores), "dim")
    if absent := [data_set.name for data_set in DATA_SETS if all(data_set is not each for each, _ in found)]:
        say(f"Not measured, since {data} does not have them: {', '.join(absent)}.", "yellow")
    if any(score.figures["labels"] < score.labels for score in scores):
        complain("Some labels have no verdict, so these figures are partial. The same command carries on.")
        code = 1
    stop = f"baremo down --project {shlex.quote(str(folder))}"
    say(f"\n{folder} is an ordinary project, where `explain` and `sql` work. `{stop}` stops its Postgres.")
    return code
