"""The judge here is a script that knows the answers, so this tests the benchmark and says nothing of any model."""

import gzip
import json

import pytest

from baremo.public_labels import DATA_SETS
from tests.support.world import run_command


def write_data(folder):
    """Model-written stand-ins, in the formats of the public files."""
    for data_set in DATA_SETS:
        (folder / data_set.name).mkdir(parents=True)
    runs = [
        {
            "task_id": n,
            "trial": 0,
            "reward": float(n < 2),
            "info": {"task": "HIDDEN BRIEF"},
            "traj": [{"role": "user", "content": f"Move flight {n}"}, {"role": "assistant", "content": reply}],
        }
        for n, reply in enumerate(["Done", "BAD", "BAD", "BAD"])
    ]
    (folder / "tau-bench" / "runs.json.gz").write_bytes(gzip.compress(json.dumps(runs).encode()))
    turns = [
        {"floor": "inbound", "text_src": ["Olá"], "text_mt": ["Hello"], "Emotion": [2]},
        {"floor": "outbound", "text_src": ["Wait"], "text_mt": ["Aguarde"], "Emotion": [5]},
        {"floor": "inbound", "text_src": ["Oi", "De novo?"], "text_mt": ["Hi", "Again?"], "Emotion": [2, 6]},
    ]
    (folder / "maia-dqe" / "pt_br.json").write_text(json.dumps([{"id": "d1", "turns": turns}]))
    (folder / "begin-wow" / "begin.tsv").write_text(
        "knowledge\tmessage\tresponse\tbegin_label\n"
        "Tea is a leaf.\tTea?\tA leaf.\tFully attributable\n"
        "Tea is a leaf.\tTea?\tBAD\tNot fully attributable\n"
        "Tea is a leaf.\tTea?\tOh.\tGeneric\n"
    )
    return folder


@pytest.mark.slow
def test_one_command_measures_a_judge_and_pays_once(world, provider):
    def respond(asked):
        bad = {"o1": {"outcome": "not_met"}, "c1": {"verdict": "failure"}} if "BAD" in asked.user else {}
        return asked.answer(r2={"frustration": "moderate"}, **bad)

    provider.respond = respond
    data = write_data(world.folder / "data")
    judge = ["--judge", "openai:gpt-6-luna", "--base-url", f"{provider.url}/v1", "--into", world.folder / "bench"]
    assert "holds none of the data sets" in run_command("benchmark", world.folder, *judge).output
    assert "Estimate: 7 calls" in run_command("benchmark", data, *judge, "--dry-run").output
    for _ in range(2):
        ran = run_command("benchmark", data, *judge)
        assert ran.code == 0, ran.output
        output = " ".join(ran.output.split())
        assert "objective met 4 of 4 1 of 2 2 of 2 75.0%" in output
        assert "message frustrated 2 of 2 1 of 1 1 of 1 100.0%" in output
        assert "reply grounded 2 of 2 1 of 1 1 of 1 100.0%" in output
        assert len(provider.requests) == 7
    sent = json.dumps([asked.body for asked in provider.requests])
    assert "Aguarde" in sent
    assert "Tea is a leaf" in sent
    assert not any(secret in sent for secret in ("HIDDEN", "attributable", "Again?"))

    world.load(world.chat())
    assert "holds real conversations" in run_command("benchmark", data, *judge).output


def test_the_public_files_are_read_whole(shared):
    found = {data_set.name: data_set.examples(shared / "data", None) for data_set in DATA_SETS}
    assert all(found.values())
    for examples in found.values():
        assert {label for example in examples for label in example.labels.values()} == {True, False}
    assert DATA_SETS[2].examples(shared / "data", 10) == found["begin-wow"][:10]
