"""With a slow provider, how near grading comes to the rate that its concurrency allows."""

import time
from pathlib import Path

import openai  # noqa: F401  Like the peers' rates, these leave out start-up.

from benchmarks import kit
from pipelines import collect_garbage_rarely
from services.engine import grade_due

LATENCY = 0.5
# How many times each place in flight is filled.
WAVES = 50


def measure(kit_folder: Path, concurrency: int) -> dict[str, float]:
    size = concurrency * WAVES
    with (
        kit.mock_provider(kit_folder, "--latency", str(LATENCY)) as url,
        kit.published(kit.workload_settings(kit_folder, url, concurrency=concurrency)) as session,
    ):
        kit.load(session, kit_folder, size)
        started = time.perf_counter()
        assert grade_due(session).graded.total() == size
        rate = size / (time.perf_counter() - started)
        assert kit.mock_stats(url)["peak_in_flight"] <= concurrency
    return {"in_flight": concurrency, "per_s": round(rate, 1), "share_of_limit": round(rate * LATENCY / concurrency, 3)}


def main() -> None:
    options = kit.parse(kit.parser(__doc__))
    collect_garbage_rarely()
    for concurrency in (64, 256):
        kit.report(measure(options.kit, concurrency))


if __name__ == "__main__":
    main()
