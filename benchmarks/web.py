"""Times each page of the app over many conversations, and the API as it takes batches of messages.

One demo agent's rows are multiplied in SQL over a year, and dbt then adds up the aggregates. All belong
to that one agent, which is the worst case for its pages. The server is `baremo serve`, in its own process.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx2

from benchmarks.processes import BAREMO
from resources import dbt
from resources.database import open_warehouse
from warehouse import embedded
from warehouse.connection import column, value

AGENT = "/w/andina/ventas"
PAGE_LIMIT_MS, API_FLOOR = 300, 2000
STRIDE = 10_000  # Above every id in the demo.

# What the pages read, and what their aggregates are made from. The first two are referred to by the rest.
TABLES = [
    "baremo_raw.conversations",
    "baremo_grading.grades",
    "baremo_raw.messages",
    "baremo_grading.work",
    "baremo_grading.judge_calls",
    *(
        f"baremo_analytics.fct_{name}"
        for name in (
            "criterion_results",
            "grading_status",
            "judge_calls",
            "objective_results",
            "objective_evaluations",
            "evaluations",
            "conversation_results",
            "conversation_sentiment",
            "quality_results",
            "quality_samples",
        )
    ),
]
# Quality is a small sample that is kept for 90 days, whatever the traffic.
IS_SAMPLED = "n % 360 < 80 and n < 1080"


def multiply(folder: Path, table: str, copies: int) -> None:
    with open_warehouse(folder) as connection:
        connection.execute("set session_replication_role = replica")  # Copies need no check of their foreign keys.
        query = "select attname, atttypid::regtype::text from pg_attribute where attrelid = %s::regclass and attnum > 0"
        types = dict(connection.execute(query + " order by attnum", [table]).fetchall())
        only = (
            IS_SAMPLED
            if "quality" in table
            else f"grader <> 'quality' or {IS_SAMPLED}"
            if "grader" in types
            else "true"
        )
        connection.execute(f"""
            insert into {table} overriding system value
            select {", ".join(_copied(name, kind) for name, kind in types.items())}
            from generate_series(1, {copies}) as n, (
                select * from {table} where conversation_key in (
                    select conversation_key from baremo_raw.conversations
                    where agent = 'ventas' and conversation_key < {STRIDE}
                ) offset 0
            ) as original
            where {only}
        """)


def _copied(name: str, kind: str) -> str:
    if name in ("conversation_key", "grade_id", "call_id", "id"):
        return f"{name} + n * {STRIDE}"
    if name == "conversation_id":
        return "conversation_id || '-' || n"
    if name == "part":
        return "case when grader = 'quality' then (part::date - n % 360)::text else part end"
    return {"date": f"{name} - n % 360", "timestamp with time zone": f"{name} - n % 360 * interval '1 day'"}.get(
        kind, name
    )


def fill(folder: Path, conversations: int) -> int:
    subprocess.run([BAREMO, "demo", folder], check=True, stdout=subprocess.DEVNULL)
    count = "select count(*) from baremo_raw.conversations where agent = 'ventas'"
    with open_warehouse(folder) as connection:
        copies = -(-conversations // value(connection, count)) - 1
        multiply(folder, TABLES[0], copies)
        with ThreadPoolExecutor(2) as workers:
            list(workers.map(lambda table: multiply(folder, table, copies), TABLES[1:]))
        connection.execute(f"""
            select setval(pg_get_serial_sequence(name, id), {(copies + 1) * STRIDE}) from (values
                ('baremo_raw.conversations', 'conversation_key'), ('baremo_grading.work', 'id')
            ) as sequences (name, id);
            -- Half of the problems are reviewed, and the marts have not heard of it.
            insert into baremo_grading.reviews
            select conversation_key, agent, fingerprint, now(), 'benchmark'
            from baremo_analytics.fct_objective_evaluations
            where is_problematic and conversation_key / {STRIDE} % 2 = 1;
            insert into baremo_grading.changes select 'conversation', conversation_key from baremo_grading.reviews;
            insert into baremo_grading.mart_batch
            select 'conversation', conversation_key from baremo_raw.conversations
            union select 'call', call_id from baremo_grading.judge_calls on conflict do nothing;
            insert into baremo_grading.mart_days
            select workspace, agent, local_date from baremo_analytics.fct_grading_status
            union select workspace, agent, local_date from baremo_analytics.fct_judge_calls;
            analyze
        """)
        totals = [table.name for table in dbt.tables() if table.name.startswith(("sub_", "agg_"))]
        failures = [node for node in dbt.invoke(connection, ["run", "--select", *totals]) if not node.succeeded]
        assert not failures, failures
        connection.execute("delete from baremo_grading.mart_days; delete from baremo_grading.mart_batch")
        connection.execute("vacuum analyze")
        return int(value(connection, count))


def pages(folder: Path) -> dict[str, list[str]]:
    with open_warehouse(folder) as connection:
        keys = column(
            connection,
            "select conversation_key from baremo_raw.conversations where agent = 'ventas' order by random() limit 100",
        )
        learning = value(connection, "select min(learning_key) from baremo_grading.learnings where agent = 'ventas'")
    year = f"start={datetime.now(UTC).date() - timedelta(days=380)}"
    paths = [
        *("overview", f"overview?{year}", "evaluations", f"evaluations?{year}"),
        *("conversations", "conversations?page=40", "conversations?frustration=high&status=problematic"),
        *("conversations?status=failed", "conversations?status=waiting", "conversations?min_score=99.9"),
        *("objectives", "objectives?period=month&status=reviewed", f"learnings/{learning}"),
        *("quality", "trials", "trials/crm/review", "settings"),
    ]
    return {path: [path] for path in paths} | {"conversations/KEY": [f"conversations/{key}" for key in keys]}


def time_page(client: httpx2.Client, paths: list[str], requests: int) -> list[float]:
    times = []
    for number in range(requests + 1):
        started = time.perf_counter()
        client.get(f"{AGENT}/{paths[number % len(paths)]}").raise_for_status()
        times.append(1000 * (time.perf_counter() - started))
    return times[1:]  # The first compiles its template.


def time_api(client: httpx2.Client, batches: int, size: int) -> float:
    """Messages a second from one client, in new conversations of ten messages."""
    now = datetime.now(UTC).isoformat()
    bodies = [
        json.dumps(
            [
                {
                    "conversation_id": f"posted-{batch}-{number // 10}",
                    "message_id": f"m{number % 10}",
                    "role": ("visitor", "agent")[number % 2],
                    "text": f"Mensaje {number}: quisiera saber cuánto cuesta instalar ocho paneles en mi casa.",
                    "sent_at": now,
                }
                for number in range(size)
            ]
        )
        for batch in range(batches)
    ]
    started = time.perf_counter()
    stored = sum(
        client.post("/api/v1/andina/messages?agent=ventas", content=body).raise_for_status().json()["new_messages"]
        for body in bodies
    )
    assert stored == batches * size
    return stored / (time.perf_counter() - started)


def measure(folder: Path, requests: int, batches: int, batch_size: int) -> bool:
    with subprocess.Popen(
        [BAREMO, "serve", "--port=0", f"--project={folder}"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout
            url, _, token = server.stdout.readline().split()[-1].partition("/sign-in?token=")
            client = httpx2.Client(
                base_url=url, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60
            )
            slowest = 0.0
            print(f"{'page':52}{'median ms':>10}{'p95 ms':>10}")
            for name, paths in pages(folder).items():
                times = time_page(client, paths, requests)
                p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
                slowest = max(slowest, p95)
                print(f"{name:52}{statistics.median(times):10.0f}{p95:10.0f}")
            rate = time_api(client, batches, batch_size)
        finally:
            server.terminate()
    print(f"Slowest page: {slowest:.0f} ms (p95 of {requests}), against a limit of {PAGE_LIMIT_MS}.")
    print(f"API: {rate:,.0f} messages/s in batches of {batch_size}, against a floor of {API_FLOOR:,}.")
    return slowest < PAGE_LIMIT_MS and rate >= API_FLOOR


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=100_000)
    parser.add_argument("--requests", type=int, default=20, help="for each page")
    parser.add_argument("--batches", type=int, default=40)
    parser.add_argument("--batch-size", type=int, default=500)
    options = parser.parse_args()
    os.environ.pop("BAREMO_DATABASE_URL", None)  # It fills a warehouse of its own.
    with tempfile.TemporaryDirectory(prefix="baremo-bench-") as name:
        folder, started = Path(name).resolve() / "demo", time.perf_counter()
        try:
            count = fill(folder, options.conversations)
            print(f"Filled {count:,} conversations in {time.perf_counter() - started:.0f} s.")
            return 0 if measure(folder, options.requests, options.batches, options.batch_size) else 1
        finally:
            embedded.remove(embedded.server_folder(folder))


if __name__ == "__main__":
    sys.exit(main())
