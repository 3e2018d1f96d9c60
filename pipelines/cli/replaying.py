"""`test`."""

from collections import Counter
from pathlib import Path
from textwrap import indent

from baremo.clock import Clock
from baremo.errors import UserError
from baremo.project_folder import read_project
from pipelines.cli.terminal import say, usd
from services.converting import regression_files
from services.replaying import Replay, junit_xml, replay_all


def play(folder: Path, files: list[Path], junit: Path | None) -> int:
    project = read_project(folder)
    paths = files or regression_files(project)
    if not paths:
        raise UserError(
            f"There are no tests in {project.settings.regression_tests}/. `baremo quality convert ID` makes one."
        )
    replays = replay_all(project, paths, Clock(), _show)
    report = junit or project.folder / "junit.xml"
    try:
        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_bytes(junit_xml(replays))
    except OSError as error:
        raise UserError(f"Cannot write {report}: {error.strerror}. Name another file with --junit.") from None
    counts, cost = Counter(replay.outcome for replay in replays), sum(replay.cost_usd for replay in replays)
    say(f"\n{counts['passed']} passed, {counts['failed']} failed, {counts['error']} with errors.", "bold")
    say(f"The judge cost {usd(cost)}.")
    say(f"JUnit XML: {report}")
    return int(counts["passed"] != len(replays))


def _show(replay: Replay) -> None:
    say(f"{replay.outcome.upper():6}  {replay.name}", "green" if replay.outcome == "passed" else "red")
    if replay.outcome != "passed":
        say(indent("\n".join(filter(None, [replay.detail, replay.transcript, str(replay.path)])), " " * 8))
