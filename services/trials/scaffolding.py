"""Starts a trial from the CRM example."""

from pathlib import Path

from baremo.errors import UserError
from baremo.project_folder import Project
from baremo.text import to_json
from baremo.trials.cases import plain_name
from baremo.trials.folder import TRIAL_FILE, TRIALS

EXAMPLE = Path(__file__).parents[1] / "trial_example"


def start_trial(project: Project, name: str) -> Path:
    folder = project.folder / TRIALS / name
    workspace = to_json(next(iter(project.settings.workspaces)))
    try:
        plain_name(name)
        folder.mkdir(parents=True)
        for path in filter(Path.is_file, EXAMPLE.iterdir()):
            text = path.read_text(encoding="utf-8")
            text = text.replace("$workspace", workspace) if path.name == TRIAL_FILE else text
            (folder / path.name).write_text(text, encoding="utf-8")
    except ValueError as error:
        raise UserError(f"{name!r} cannot name a trial: {error}.") from None
    except OSError as error:
        raise UserError(f"Cannot write {folder}: {error.strerror}. Choose another name.") from None
    return folder
