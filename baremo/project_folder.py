"""A project on disk: its folder and the settings in its file."""

from dataclasses import dataclass
from pathlib import Path

from baremo.errors import UserError
from baremo.project import Settings
from baremo.yaml_files import read_yaml

PROJECT_FILE = "baremo.yaml"


@dataclass(frozen=True)
class Project:
    folder: Path
    settings: Settings

    @property
    def inbox(self) -> Path:
        return self.folder / self.settings.inbox

    def uploads_of(self, workspace: str) -> Path:
        """Whoever posts a message chooses its `file`, so workspaces share no folder."""
        folder = self.folder / self.settings.files.folder
        return folder if list(self.settings.workspaces) == [workspace] else folder / workspace


def project_folder(folder: Path) -> Path:
    if not (folder / PROJECT_FILE).is_file():
        raise UserError(
            f"There is no {PROJECT_FILE} in {folder.resolve()}. Start a project with `baremo init`, "
            "try `baremo demo`, or name a project's folder with --project."
        )
    return folder.resolve()


def read_project(folder: Path) -> Project:
    folder = project_folder(folder)
    return Project(folder, read_yaml(folder / PROJECT_FILE, Settings))


def state_folder(folder: Path) -> Path:
    """Where a project keeps what belongs to this machine rather than to version control."""
    state = folder / ".baremo"
    if not state.is_dir():
        state.mkdir(mode=0o700, exist_ok=True)
        (state / ".gitignore").write_text("*\n")
    return state
