"""The quality benchmark: an ordinary project of publicly labelled conversations, and its score."""

import json
from pathlib import Path
from typing import NamedTuple

from baremo.errors import UserError
from baremo.project import JudgeSettings
from baremo.project_folder import state_folder
from baremo.public_labels import DATA_SETS, DataSet, Example
from baremo.text import to_json
from services.demo import holds_sample, refuse_real_data
from services.scaffolding import write_project
from warehouse import benchmark, calibration
from warehouse.connection import Connection, Row
from warehouse.queue import Lane

WORKSPACE = "benchmark"
MARK = f"baremo_{WORKSPACE}"


class Score(NamedTuple):
    data_set: DataSet
    labels: int
    figures: Row  # Over the labels that have a verdict.


def read_examples(data: Path, sample: int | None) -> list[tuple[DataSet, list[Example]]]:
    found = [(data_set, examples) for data_set in DATA_SETS if (examples := data_set.examples(data, sample))]
    if not found:
        expected = ", ".join(f"{data_set.name}/{data_set.files}" for data_set in DATA_SETS)
        raise UserError(f"{data} holds none of the data sets. Name a folder with any of: {expected}.")
    return found


def make_project(folder: Path, found: list[tuple[DataSet, list[Example]]], judge: JudgeSettings, usd: float) -> Path:
    """Returns its transcript file, which holds no label."""
    holds_sample(folder, WORKSPACE, "Name a new folder with --into.")
    agents = {data_set.name: data_set.agent for data_set in DATA_SETS}
    settings = {
        "judge": judge.model_dump(exclude_defaults=True),
        "workspaces": {WORKSPACE: {"budget": {"daily_usd": usd}, "agents": agents}},
    }
    write_project(folder, json.dumps(settings, indent=2) + "\n")
    (state_folder(folder) / WORKSPACE).touch()
    refuse_real_data(folder, WORKSPACE)
    path = folder / "conversations.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for data_set, examples in found:
            for example in examples:
                record = {"id": example.id, "agent": data_set.name, "messages": example.messages}
                file.write(to_json(record | {"metadata": {MARK: True}}) + "\n")
    return path


def score(connection: Connection, data_set: DataSet, examples: list[Example], model: str) -> Score:
    """A verdict that takes no side is a miss. Work that has no verdict from this model is left out, and counted."""
    verdicts = benchmark.sides_taken(connection, Lane(WORKSPACE, data_set.name), model)
    labels = {(example.id, part): label for example in examples for part, label in example.labels.items()}
    words = {True: "success", False: "failure", None: "unknown"}
    pairs = [(words[label], words[verdicts[key]]) for key, label in labels.items() if key in verdicts]
    return Score(data_set, len(labels), calibration.agreement(connection, pairs))
