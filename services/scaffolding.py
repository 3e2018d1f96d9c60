"""Starts a project."""

import json
import os
from pathlib import Path
from string import Template

from baremo.errors import UserError
from baremo.project import Settings
from baremo.project_folder import PROJECT_FILE

SCHEMA_FILE = "baremo.schema.json"
_STARTER = Path(__file__).with_name("starter_project.yaml")


def json_schema() -> str:
    return json.dumps(Settings.model_json_schema() | {"title": "Baremo project"}, indent=2) + "\n"


def start_project(folder: Path) -> None:
    import tzlocal

    if (folder / PROJECT_FILE).exists():
        raise UserError(f"{folder / PROJECT_FILE} already exists. Edit it, or name another folder.")
    only_anthropic = os.environ.get("ANTHROPIC_API_KEY") and not os.environ.get("OPENAI_API_KEY")
    provider, model = ("anthropic", "claude-haiku-5-5") if only_anthropic else ("openai", "gpt-6-luna")
    text = Template(_STARTER.read_text(encoding="utf-8")).safe_substitute(
        provider=provider, model=model, timezone=tzlocal.get_localzone_name() or "UTC"
    )
    write_project(folder, text)


def write_project(folder: Path, project_file: str) -> None:
    try:
        (folder / "inbox").mkdir(parents=True, exist_ok=True)
        (folder / SCHEMA_FILE).write_text(json_schema(), encoding="utf-8")
        header = f"# yaml-language-server: $schema={SCHEMA_FILE}\n"
        (folder / PROJECT_FILE).write_text(header + project_file.removeprefix(header), encoding="utf-8")
    except OSError as error:
        raise UserError(f"Cannot write in {folder}: {error.strerror}. Name another folder.") from None
