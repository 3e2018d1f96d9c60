"""Keeps regression tests as YAML files, and makes one of a flagged conversation."""

import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache
from pathlib import Path

from ruamel.yaml import YAML

from baremo.errors import UserError
from baremo.masking import Masker
from baremo.project_folder import Project
from baremo.regression import RegressionTest, from_flag
from baremo.text import digest
from baremo.transcript import Conversation
from baremo.yaml_files import read_yaml
from services.session import Session
from warehouse import grades, work

_HEADER = "# Play it with `baremo test`. Edit it freely. Under `actions`, list the tools that the agent must call.\n"


def regression_files(project: Project) -> list[Path]:
    folder = project.folder / project.settings.regression_tests
    return sorted(path for path in folder.rglob("*") if path.suffix in (".yaml", ".yml"))


def converted(project: Project, workspace: str) -> Iterator[tuple[Path, str, RegressionTest]]:
    """Each test with the id of its conversation, wherever it has been moved in the folder and however renamed."""
    for path in regression_files(project):
        with suppress(UserError, OSError):  # One that is broken is reported when it is played.
            test = _read_test(path, path.read_bytes())
            if test.origin and test.workspace == workspace:
                yield path, test.origin.conversation, test


def made_from(project: Project, workspace: str, conversation_id: str) -> dict[Path, RegressionTest]:
    return {path: test for path, origin, test in converted(project, workspace) if origin == conversation_id}


def holding_words_of(project: Project, workspace: str, conversation_id: str) -> list[Path]:
    """The tests made from it, with those that an edit has broken, which still hold the visitor's messages."""
    found = list(made_from(project, workspace, conversation_id))
    origin = re.compile(rf"""conversation["']?:\s*["']?{re.escape(conversation_id)}["']?\s*(?:[,}}#]|$)""", re.M)
    for path in regression_files(project):
        try:
            read_yaml(path, RegressionTest)
        except UserError:
            with suppress(OSError):
                if origin.search(path.read_text(encoding="utf-8", errors="replace")):
                    found.append(path)
    return found


def convert(session: Session, conversation: Conversation, agent: str | None = None) -> tuple[Path, bool]:
    """Returns the test's file, and whether it is new. Of several flagged days, the latest is used."""
    connection, project = session.connection, session.project
    if conversation.is_expired:
        raise UserError(f"The messages of {conversation.id} have been deleted by retention, so none can be played.")
    current = {item.grade_id for item in work.of_conversations(connection, [conversation.key])}
    flagged = [
        grade
        for grade in grades.of_conversations(connection, [conversation.key])
        if grade.grader == "quality"
        and grade.grade_id in current
        and grade.result["flag"]
        and agent in (None, grade.agent)
    ]
    if not flagged:
        raise UserError(f"{conversation.id} is not flagged by quality. `baremo quality` lists those that are.")
    grade = max(flagged, key=lambda grade: grade.part)
    for path, known in made_from(project, conversation.workspace, conversation.id).items():
        if known.agent == grade.agent:
            return path, False
    version = session.catalog().versions[conversation.workspace, grade.agent][grade.agent_version - 1]
    language, mask = version.settings.language, Masker(project.settings.mask, conversation.turns, version)
    test = from_flag(conversation, grade.agent, date.fromisoformat(grade.part), grade.result["flag"], language, mask)
    if test is None:
        raise UserError(
            f"The visitor had written nothing when {conversation.id} went wrong, so there is nothing to play."
        )
    name = f"{_slug(conversation.id)}-{digest(conversation.workspace, grade.agent, conversation.id)[:6]}.yaml"
    path = project.folder / project.settings.regression_tests / name
    text, yaml = io.StringIO(), YAML()
    yaml.width = 110
    yaml.indent(sequence=4, offset=2)
    yaml.dump(test.model_dump(mode="json", exclude={"tool_results"}), text)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(_HEADER + text.getvalue())
    except FileExistsError:
        return path, False
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    return path, True


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKD", text.lower())))[:40] or "test"


@lru_cache(maxsize=4096)
def _read_test(path: Path, content: bytes) -> RegressionTest:
    """Parsed again only when its content changes, since the app asks on every page."""
    return read_yaml(path, RegressionTest)
