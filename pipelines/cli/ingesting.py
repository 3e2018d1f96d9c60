"""`ingest`, and the files that `run` is given."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from baremo.errors import UserError
from baremo.project import Settings
from baremo.project_folder import read_project
from baremo.readers import format_of
from baremo.readers.placement import Placement
from pipelines.cli.drafts import mention_draft
from pipelines.cli.terminal import Activity, complain, say
from services.loading import LoadReport, load_file
from services.session import Session, open_session


@dataclass(frozen=True)
class Inputs:
    files: list[Path] = field(default_factory=list)
    workspace: str | None = None
    agent: str | None = None
    format: str | None = None

    def check(self, settings: Settings) -> None:
        Placement(settings, self.workspace, self.agent).check()
        for path in self.files:
            if not path.exists() or path.is_dir():
                raise UserError(f"There is no file {path}.")
            format_of(path, self.format)


def ingest(folder: Path, inputs: Inputs) -> int:
    inputs.check(read_project(folder).settings)
    with open_session(folder) as session:
        reports = load_all(session, inputs)
        if any(report.changed_conversations for report in reports):
            say("`baremo run` grades what is due and refreshes the marts.")
        mention_draft(session)
    return int(any(report.went_wrong for report in reports))


def load_all(session: Session, inputs: Inputs) -> list[LoadReport]:
    placement, reports = Placement(session.project.settings, inputs.workspace, inputs.agent), []
    for path in inputs.files:
        with Activity() as activity:
            progress = partial(activity.show, "Loading messages")
            progress()
            reports.append(load_file(session, path, placement, inputs.format, progress))
        show_load(reports[-1])
    return reports


def show_load(report: LoadReport) -> None:
    (complain if report.error else say)(report.describe())
