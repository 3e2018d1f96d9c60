"""`ingest`, `rejected`, and the files that `run` is given."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from baremo.errors import UserError
from baremo.project import Settings
from baremo.project_folder import read_project
from baremo.readers import check_format
from baremo.readers.placement import Placement
from baremo.text import counted
from pipelines.cli.drafts import mention_draft
from pipelines.cli.terminal import Activity, complain, say, table
from services import losses, pulling
from services.loading import LoadReport, load_file
from services.session import Session, open_session
from warehouse import rejections

_SHOWN_ROWS = 50


@dataclass(frozen=True)
class Inputs:
    files: list[Path] = field(default_factory=list)
    workspace: str | None = None
    agent: str | None = None
    format: str | None = None

    def check(self, settings: Settings) -> None:
        Placement(settings, self.workspace, self.agent).check()
        check_format(self.format)
        for path in self.files:
            if not path.exists() or path.is_dir():
                raise UserError(f"There is no file {path}.")


def ingest(folder: Path, inputs: Inputs) -> int:
    settings = read_project(folder).settings
    inputs.check(settings)
    if not inputs.files and not pulling.pulled_sources(settings):
        raise UserError("Name a file to load, or add a Postgres table under `sources` in baremo.yaml.")
    with open_session(folder) as session:
        reports = load_files(session, inputs) if inputs.files else pull_sources(session)
        if any(report.changed_conversations for report in reports):
            say("`baremo run` grades what is due and refreshes the marts.")
        mention_draft(session)
    return int(any(report.went_wrong for report in reports))


def load_all(session: Session, inputs: Inputs) -> list[LoadReport]:
    return load_files(session, inputs) + pull_sources(session)


def pull_sources(session: Session) -> list[LoadReport]:
    with Activity() as activity:
        reports = pulling.pull_all(session, sweep=True, on_progress=partial(activity.show, "Pulling messages"))
    for report in reports:
        show_load(report)
    return reports


def load_files(session: Session, inputs: Inputs) -> list[LoadReport]:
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


def rejected(folder: Path, conversation_id: str | None, workspace: str | None, accept: bool) -> None:
    with open_session(folder) as session:
        if accept:
            rows, conversations = losses.accept(session, conversation_id, workspace)
            say(f"Gave up {counted(rows, 'row')}." if rows else "No rejected row matches.")
            if conversations:
                say(f"`baremo run` grades the {counted(conversations, 'conversation')} that waited.")
            return
        found = rejections.open_rows(session.connection, conversation_id, workspace, _SHOWN_ROWS + 1)
    if not found:
        say("No row is set aside.")
        return
    shown = [
        (Path(r["file"]).name, r["line"], r["conversations"], r["message_id"], r["cause"]) for r in found[:_SHOWN_ROWS]
    ]
    table(("from", "line", "conversation", "message", "cause"), shown)
    if len(found) > _SHOWN_ROWS:
        say(f"These are the first {_SHOWN_ROWS}. The table baremo_raw.rejected_rows has them all.")
    say(
        "\nThese conversations wait. Mend the rows, or baremo.yaml, and load them again.\n"
        "To grade without the rows: `baremo rejected --accept`, or `baremo rejected ID --accept` for one conversation."
    )
