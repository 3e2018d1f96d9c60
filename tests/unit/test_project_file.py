from pathlib import Path

import pytest

from baremo.errors import UserError
from baremo.project_folder import read_project
from services.scaffolding import json_schema

PROJECT = """\
judge: {provider: openai, model: gpt-6-luna}
workspaces:
  acme:
    timezone: America/Bogota
    agents:
      support:
        language: es
        evaluation:
          criteria:
            - {name: No, instructions: The visitor declines.}
            - name: Urgency
              type: score
              max: 5
              instructions: How soon they need it.
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "baremo.yaml").write_text(text)
        return read_project(tmp_path).settings

    return read


def test_defaults(read):
    workspace = read(PROJECT).workspaces["acme"]
    evaluation = workspace.agents["support"].evaluation
    assert (workspace.budget.daily_usd, workspace.budget.monthly_usd, evaluation.enabled) == (10, None, True)
    first = evaluation.criteria[0]
    assert (first.name, first.type, first.about) == ("No", "yes_no", "visitor")
    assert not read("workspaces: {w: {agents: {a: }}}").workspaces["w"].agents["a"].evaluation.enabled


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("instructions: How", "instrutions: How", "line 14: unknown key `instrutions`. Did you mean `instructions`?"),
        ("timezone", "time_zone", "line 4: unknown key `time_zone`. Did you mean `timezone`?"),
        ("model:", "modle:", "line 1: unknown key `modle`. Did you mean `model`?"),
        ("America/Bogota", "Bogota", "line 4: `timezone`: 'Bogota' is not an IANA timezone"),
        ("language: es", "language: Spanish", "line 7: `language`: 'Spanish' is not a language code"),
        ("max: 5", "max: 101", "line 13: `max`"),
        ("type: score", "type: yes_no", "line 11: `criteria`: `max` applies only to a score"),
        ("max: 5", "max: 5\n              max: 6", "line 14: this is not valid YAML"),
        ("need it.", "need it: now", "line 14: this is not valid YAML"),
        ("luna}", "luna, base_url: 'http://localhost:11434/v1'}", "write `provider: ollama`"),
        (PROJECT, "", "`workspaces` is missing"),
        (PROJECT, "- a", "write `key: value` lines"),
    ],
)
def test_a_fault_is_explained_at_its_line(read, old, new, message):
    with pytest.raises(UserError) as error:
        read(PROJECT.replace(old, new))
    assert message in str(error.value)


def test_a_key_pasted_into_the_file_is_not_repeated(read):
    with pytest.raises(UserError, match="name of an environment variable") as error:
        read(PROJECT.replace("luna}", "luna, api_key_env: sk-very-secret}"))
    assert "secret" not in str(error.value)


def test_the_published_json_schema_is_current():
    assert (Path(__file__).parents[2] / "baremo.schema.json").read_text() == json_schema(), "run `make schema`"
