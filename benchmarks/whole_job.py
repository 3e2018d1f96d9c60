"""Times the whole of `baremo run`, and its stages, beside the kit's peers."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from baremo.readers.placement import Placement
from benchmarks import kit
from benchmarks.processes import median_seconds, timed
from pipelines import collect_garbage_rarely
from services.engine import grade_due
from services.loading import load_file
from services.marts import refresh_marts

# The peers take minutes over more, and are at their fastest by then.
MOST_FOR_PEERS = 1000


def whole_job(options: argparse.Namespace, file: Path, size: int) -> dict[str, float]:
    with (
        kit.mock_provider(options.kit, "--latency", options.latency) as url,
        kit.temporary_project(kit.workload_settings(options.kit, url, options.provider, options.concurrency)) as folder,
    ):
        timed(folder, "run")  # Starts Postgres and makes the empty tables, which happens once in a project's life.
        seconds, megabytes = timed(folder, "run", file)
        stats = kit.mock_stats(url)
        return {
            "whole_run_s": seconds,
            "whole_run_per_s": round(size / seconds, 1),
            "peak_mb": megabytes,
            "calls_per_conversation": stats["requests"] / size,
            "prompt_chars": round(stats["prompt_chars"] / size),
            "idle_run_s": median_seconds(folder, "run"),
            "status_s": median_seconds(folder, "status"),
            "help_s": median_seconds(folder, "--help"),
        }


def stages(options: argparse.Namespace, file: Path, size: int) -> dict[str, float]:
    with (
        kit.mock_provider(options.kit, "--latency", options.latency) as url,
        kit.published(kit.workload_settings(options.kit, url, options.provider, options.concurrency)) as session,
    ):
        refresh_marts(session.connection)
        __import__(options.provider)  # Like the peers' rates, these leave out start-up.
        collect_garbage_rarely()
        started = time.perf_counter()
        report = load_file(session, file, Placement(session.project.settings))
        loaded = time.perf_counter()
        assert grade_due(session).graded.total() == size
        graded = time.perf_counter()
        assert not refresh_marts(session.connection).failures
        return {
            "load_messages_per_s": round(report.new_messages / (loaded - started)),
            "grading_per_s": round(size / (graded - loaded), 1),
            "marts_s": round(time.perf_counter() - graded, 2),
        }


def peer(options: argparse.Namespace, name: str, size: int, scratch: Path) -> dict[str, float]:
    count = size if name == "floor" else min(size, MOST_FOR_PEERS)
    file = kit.write_conversations(options.kit, count, scratch / "peer.jsonl")
    command = [
        sys.executable,
        options.kit / "bench" / "compare.py",
        "--latency",
        options.latency,
        "--conversations",
        file,
        name,
    ]
    figures = json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    return {key: figures[key] for key in ("peer", "conversations", "conv_per_s", "prompt_chars_per_conv")}


def main() -> None:
    parser = kit.parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 10_000])
    parser.add_argument("--peers", nargs="*", default=["floor", "ragas_critic"])
    parser.add_argument("--provider", choices=["openai", "anthropic"], default="openai")
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--latency", default="0")
    options = kit.parse(parser)
    with tempfile.TemporaryDirectory() as name:
        for size in options.sizes:
            file = kit.write_conversations(options.kit, size, Path(name) / "conversations.jsonl")
            ours = whole_job(options, file, size) | stages(options, file, size)
            kit.report({"baremo": size} | ours)
            for driver in options.peers:
                theirs = peer(options, driver, size, Path(name))
                ratios = {
                    f"{key}_ratio": round(ours[f"{key}_per_s"] / theirs["conv_per_s"], 2)
                    for key in ("whole_run", "grading")
                }
                kit.report(theirs | ratios)


if __name__ == "__main__":
    main()
