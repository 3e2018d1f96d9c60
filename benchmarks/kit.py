"""The standard workload, from a benchmark kit folder: its conversations, criteria and mock provider."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from baremo.readers.placement import Placement
from services.loading import load_file
from services.publishing import publish
from services.session import Session, open_session
from warehouse import embedded

DEFAULT_KIT = Path(__file__).parents[2] / "shared"


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--kit", type=Path, default=DEFAULT_KIT)
    return options


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Ends the program if there is no kit."""
    options = parser.parse_args()
    if not (options.kit / "bench").is_dir():
        parser.exit(message=f"Skipped: there is no benchmark kit in {options.kit}. Name one with --kit.\n")
    for name in ("BAREMO_DATABASE_URL", "BAREMO_BROKER_URL"):  # A benchmark must not fill anyone's warehouse.
        os.environ.pop(name, None)
    return options


def report(figures: Mapping[str, object]) -> None:
    print(json.dumps(figures), flush=True)


def distinct_conversations(kit: Path, count: int, first: int = 0) -> Iterator[dict[str, Any]]:
    """The kit's conversations over and over, each copy with a visitor's message of its own."""
    lines = (kit / "data" / "bench_conversations.jsonl").read_text(encoding="utf-8").splitlines()
    for number in range(first, first + count):
        conversation = json.loads(lines[number % len(lines)])
        if copy := number // len(lines):
            conversation["id"] += f"-{copy}"
            next(m for m in conversation["messages"] if m["role"] == "user")["content"] += f" (#{copy})"
        yield conversation


def write_conversations(kit: Path, count: int, path: Path, first: int = 0) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(c, ensure_ascii=False) + "\n" for c in distinct_conversations(kit, count, first))
    return path


def workload_settings(kit: Path, url: str, provider: str = "openai", concurrency: int = 64) -> dict[str, Any]:
    criteria = [
        {"name": item["name"], "instructions": item["instructions"], "about": "agent"}
        | ({"type": "score", "max": item["max"]} if item["kind"] == "score" else {})
        for item in json.loads((kit / "bench" / "workload.json").read_text())
    ]
    model = "gpt-6-luna" if provider == "openai" else "claude-haiku-5-5"
    return {
        "judge": {"provider": provider, "model": model, "base_url": f"{url}/v1", "concurrency": concurrency},
        "workspaces": {
            "bench": {
                "budget": {"daily_usd": 10_000},
                "agents": {"support": {"evaluation": {"criteria": criteria}, "sentiment": {"enabled": False}}},
            }
        },
    }


@contextmanager
def mock_provider(kit: Path, *options: str) -> Iterator[str]:
    port = embedded.free_port()
    command = [sys.executable, "-u", str(kit / "bench" / "mock_provider.py"), "--port", str(port), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout and server.stdout.readline(), "the mock provider did not start"
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def mock_stats(url: str) -> Any:
    with urlopen(f"{url}/stats") as response:
        return json.load(response)


@contextmanager
def temporary_project(settings: dict[str, Any]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="baremo-bench-") as name:
        folder = Path(name).resolve()
        (folder / "baremo.yaml").write_text(json.dumps(settings))
        try:
            yield folder
        finally:
            embedded.remove(embedded.server_folder(folder))


@contextmanager
def published(settings: dict[str, Any]) -> Iterator[Session]:
    with temporary_project(settings) as folder, open_session(folder) as session:
        publish(session)
        yield session


def load(session: Session, kit: Path, count: int, workspace: str = "bench") -> None:
    file = write_conversations(kit, count, session.project.folder / f"{workspace}.jsonl")
    load_file(session, file, Placement(session.project.settings, workspace))
