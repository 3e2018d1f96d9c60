"""Times loading after start-up, in each shape that a large file can have.

python -m benchmarks.loading [--size 10000] [--cases conversations.jsonl rows-timed.csv]
"""

import csv
import json
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import psutil

from baremo.readers.placement import Placement
from benchmarks import kit
from pipelines import collect_garbage_rarely
from services.loading import load_file
from services.session import Session

# "timed" gives every message a time and an id. "mixed" interleaves conversations, as a log does.
CASES = (
    "conversations.jsonl",
    "conversations-timed.jsonl",
    *(f"rows{kind}.{suffix}" for suffix in ("jsonl", "csv") for kind in ("", "-timed", "-mixed", "-timed-mixed")),
)
_OPEN_AT_ONCE = 500
_START = datetime(2026, 1, 1, tzinfo=UTC)

Record = dict[str, Any]


def write_case(folder: Path, case: str, conversations: Iterable[Record]) -> Path:
    if "timed" in case:
        conversations = (_timed(number, conversation) for number, conversation in enumerate(conversations))
    records = _rows(iter(conversations), "mixed" in case) if case.startswith("rows") else conversations
    with (folder / case).open("w", encoding="utf-8", newline="") as file:
        if case.endswith(".csv"):
            columns = ["conversation_id", "role", "text", "tool_calls", "tool_call_id", "tool_name"]
            table = csv.DictWriter(file, columns + (["sent_at", "message_id"] if "timed" in case else []))
            table.writeheader()
            table.writerows(
                row | {"tool_calls": json.dumps(c) if (c := row.get("tool_calls")) else ""} for row in records
            )
        else:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return folder / case


def _timed(number: int, conversation: Record) -> Record:
    for position, message in enumerate(conversation["messages"]):
        message["sent_at"] = (_START + timedelta(seconds=10 * number + 20 * position)).isoformat()
        message["message_id"] = f"m{number * 1000 + position}"
    return conversation


def _rows(conversations: Iterator[Record], is_mixed: bool) -> Iterator[Record]:
    names = {"content": "text", "name": "tool_name"}
    while group := list(islice(conversations, _OPEN_AT_ONCE if is_mixed else 1)):
        own = [
            [{"conversation_id": c["id"]} | {names.get(k, k): v for k, v in m.items()} for m in c["messages"]]
            for c in group
        ]
        yield from (row for rows in zip_longest(*own) for row in rows if row)


def timed_load(session: Session, path: Path) -> dict[str, float]:
    backend = psutil.Process(session.connection.info.backend_pid)
    started, python, postgres = time.perf_counter(), time.process_time(), sum(backend.cpu_times()[:2])
    report = load_file(session, path, Placement(session.project.settings))
    seconds = time.perf_counter() - started
    assert not report.went_wrong, report.describe()
    return {
        "messages": report.roles.total(),
        "new": report.new_messages,
        "messages_per_s": round(report.roles.total() / seconds),
        "wall_s": round(seconds, 2),
        "python_cpu_s": round(time.process_time() - python, 2),
        "postgres_cpu_s": round(sum(backend.cpu_times()[:2]) - postgres, 2),
    }


def measure(kit_folder: Path, size: int, cases: Iterable[str] = CASES) -> Iterator[dict[str, Any]]:
    """The figures of each case's first load into an empty warehouse, and of loading it again."""
    collect_garbage_rarely()  # As every command does.
    for case in cases:
        settings = kit.workload_settings(kit_folder, "http://127.0.0.1")  # No judge is called.
        with kit.published(settings) as session:
            path = write_case(session.project.folder, case, kit.distinct_conversations(kit_folder, size))
            for load in ("first", "repeated"):
                yield {"case": case, "load": load} | timed_load(session, path)


def main() -> None:
    parser = kit.parser(__doc__)
    parser.add_argument("--size", type=int, default=10_000, help="conversations")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    options = kit.parse(parser)
    for figures in measure(options.kit, options.size, options.cases):
        kit.report(figures)


if __name__ == "__main__":
    main()
