"""`labels draw`, `labels import` and `labels carry`."""

from pathlib import Path

from baremo.errors import UserError
from baremo.readers.values import Record
from baremo.text import counted
from pipelines.cli.terminal import complain, say
from services import label_sheets, labelling
from services.calibrating import bring_marts_up_to_date
from services.session import open_session

_SHOWN_ROWS = 20


def draw(
    folder: Path, path: Path, count: int, days: int, workspace: str | None, agent: str | None, grader: str | None
) -> None:
    with open_session(folder) as session:
        lanes, graders = (
            labelling.published_lanes(session.catalog(), workspace, agent),
            labelling.chosen_graders(grader),
        )
        bring_marts_up_to_date(session.connection)
        tasks = [
            task
            for lane in lanes
            for name in graders
            for task in labelling.draw_tasks(session, lane, name, count, days)
        ]
    if not tasks:
        say("No graded conversation is left to label. `baremo run` grades, and --days looks further back.")
        return
    label_sheets.write_sheet(path, tasks, session.project.settings.mask)
    conversations = counted(len({task.conversation.key for task in tasks}), "random conversation")
    say(f"Wrote {path}: {counted(sum(len(task.items) for task in tasks), 'question')} on {conversations}.")
    say(f"Fill in `label` from the top, skipping none, and then `baremo labels import {path}`.")


def import_sheets(folder: Path, paths: list[Path], defaults: Record) -> int:
    code = 0
    for path in paths:
        if not path.exists() or path.is_dir():
            raise UserError(f"There is no file {path}.")
    with open_session(folder) as session:
        for path in paths:
            try:
                report = label_sheets.import_sheet(session, path, defaults)
            except UserError as error:
                complain(f"{path.name} was not imported. {error}")
                code = 1
                continue
            counts = {"already known": report.unchanged, "left blank": report.blank, "rejected": len(report.rejected)}
            others = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
            say(f"{path.name}: {counted(report.stored, 'label')} stored{others}. Drawn at random: {report.random:,}.")
            for note in report.notes:
                say(f"  Note: {note}.")
            for line, cause in report.rejected[:_SHOWN_ROWS]:
                complain(f"  Line {line}: {cause}.")
            if len(report.rejected) > _SHOWN_ROWS:
                complain(f"  These are the first {_SHOWN_ROWS}. Mend them, and import the file again.")
            code |= bool(report.rejected)
    say("`baremo calibrate` measures the judge against them.")
    return code


def carry(
    folder: Path, item: str, was: str | None, workspace: str | None, agent: str | None, grader: str | None
) -> None:
    with open_session(folder) as session:
        lanes = labelling.published_lanes(session.catalog(), workspace, agent)
        carried = labelling.carry(session, lanes, item, grader, was)
    if carried:
        say(f"Carried {counted(carried, 'label')} to the new wording. `baremo backfill` gets its verdicts for them.")
    else:
        say("No label of an earlier wording is left to carry. Those on another scale of points cannot be.")
