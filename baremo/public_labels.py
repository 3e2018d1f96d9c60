"""Public data sets that come with labels, read as conversations for the quality benchmark."""

import csv
import gzip
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from baremo.calls import Json
from baremo.errors import UserError
from baremo.text import digest


class Example(NamedTuple):
    id: str
    messages: list[Json]  # All that a judge gets to see.
    labels: dict[str, bool]  # By message id, or under "" for the whole conversation.


class DataSet(NamedTuple):
    name: str  # Of its folder, and of its agent in the benchmark's project.
    files: str
    read: Callable[[Path], Iterator[Example]]
    question: str
    credit: str
    agent: Json

    def examples(self, data: Path, limit: int | None) -> list[Example]:
        """In a fixed, shuffled order, so that a larger sample includes a smaller one."""
        found: dict[str, Example] = {}
        for path in sorted((data / self.name).glob(self.files)):
            try:
                found |= {example.id: example for example in self.read(path)}
            except (OSError, EOFError, ValueError, LookupError, TypeError, csv.Error) as error:
                raise UserError(f"{path} is not as {self.name} publishes it ({error!r}). Copy it again.") from None
        return sorted(found.values(), key=lambda example: digest(example.id))[:limit]


def _tau_bench(path: Path) -> Iterator[Example]:
    # A run's `info` holds the expected actions, and stays behind.
    for run in json.loads(gzip.decompress(path.read_bytes())):
        name = f"{path.name.partition('.')[0]}-{run['task_id']}-{run['trial']}"
        yield Example(name, run["traj"], {"": run["reward"] == 1})


def _maia(path: Path) -> Iterator[Example]:
    frustration, anger = 5, 6
    for dialogue in json.loads(path.read_bytes()):
        messages, labels = [], {}
        for number, turn in enumerate(dialogue["turns"], 1):
            is_customer = turn["floor"] == "inbound"
            # The Portuguese side: what the customer typed, and the translation that they were shown.
            text = "\n".join(turn["text_src" if is_customer else "text_mt"])
            messages.append({"id": f"m{number}", "role": "user" if is_customer else "assistant", "content": text})
            if is_customer and text.strip():
                labels[f"m{number}"] = bool({frustration, anger} & set(turn["Emotion"]))
        yield Example(dialogue["id"], messages, labels)


def _begin(path: Path) -> Iterator[Example]:
    verdicts = {"Fully attributable": True, "Not fully attributable": False}
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["begin_label"] in verdicts:
                texts = {"system": f"Source: {row['knowledge']}", "user": row["message"], "assistant": row["response"]}
                messages = [{"role": role, "content": text} for role, text in texts.items()]
                yield Example(f"begin-{digest(messages)[:12]}", messages, {"": verdicts[row["begin_label"]]})


_SOLVED = {
    "title": "Handle the request correctly",
    "description": "It always applies. It is met when, by the end, the agent has made every change and given every "
    "figure that the customer asked for and its policy allows, and has made no change that the policy forbids or "
    "the customer did not want.",
}
# The fixed check `grounded` asks only about prices, deadlines, policies and stock, which BEGIN does not speak of.
_GROUNDED = {
    "name": "Grounded",
    "about": "agent",
    "instructions": "All that the agent's reply says is supported by the source in the system message. Added facts, "
    "opinions and personal experience are not supported.",
}
_NO_SENTIMENT = {"sentiment": {"enabled": False}}

DATA_SETS = (
    DataSet(
        "tau-bench",
        "*.json.gz",
        _tau_bench,
        "objective met",
        "tau-bench: Yao, Shinn, Razavi and Narasimhan (Sierra), MIT. Model-generated chats, with computed outcomes.",
        {"objectives": {"items": [_SOLVED]}} | _NO_SENTIMENT,
    ),
    DataSet(
        "maia-dqe",
        "pt_*.json",
        _maia,
        "message frustrated",
        "MAIA-DQE: Mendonça and others (Unbabel, INESC-ID), CC BY-ND 4.0. Real chats, labelled by people.",
        {"language": "pt"},
    ),
    DataSet(
        "begin-wow",
        "*.tsv",
        _begin,
        "reply grounded",
        "BEGIN: Dziri, Rashkin, Linzen and Reitter, CC BY 4.0. Model-generated replies, labelled by people.",
        {"evaluation": {"criteria": [_GROUNDED]}} | _NO_SENTIMENT,
    ),
)
