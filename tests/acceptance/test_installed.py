"""Baremo as real processes: installed outside the checkout, and under `baremo up`."""

import os
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import httpx2
import psutil
import pytest

from warehouse.embedded import free_port

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
BAREMO = Path(sys.executable).with_name("baremo")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_install(scratch, source):
    uv = shutil.which("uv", path=f"{ROOT / '.tools' / 'bin'}:{os.environ['PATH']}")
    requirement = f"git+file://{ROOT}"
    if source == "wheel":
        run(uv, "build", "--wheel", "--out-dir", scratch, ROOT)
        (requirement,) = scratch.glob("*.whl")
    tools = {"UV_TOOL_DIR": str(scratch / "tools"), "UV_TOOL_BIN_DIR": str(scratch / "bin")}
    options = ["--python", sys.executable, "--excludes", ROOT / "excludes.txt"]
    run(uv, "tool", "install", *options, requirement, env=os.environ | tools, cwd=scratch)
    assert "mean score" in run(scratch / "bin" / "baremo", "demo", cwd=scratch)


def eventually(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


def test_under_up_a_dropped_file_reaches_the_marts_once_quiet_and_down_leaves_nothing(world):
    world.settings["waits"] = {"conversation_end_minutes": 0.75}
    world.save()
    world.build_marts()
    up = subprocess.Popen(
        [BAREMO, "up", "--port", str(free_port()), "--app-port", "0"],
        cwd=world.folder,
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        assert any("Dagster UI" in line for line in up.stdout)
        world.clock.time = sent_at = datetime.now(UTC)
        world.write([world.row("visitor"), world.row("agent")], "inbox/today.jsonl")
        eventually(lambda: world.rows("select * from baremo_analytics.fct_evaluations"))
        assert (world.grades()[0]["graded_at"] - sent_at).total_seconds() >= 45
        children = psutil.Process(up.pid).children(recursive=True)
    finally:
        run(BAREMO, "down", cwd=world.folder)
    assert up.wait(30) == 0
    assert [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE] == []


def test_serve_prints_a_link_that_ends_when_down_stops_it(world):
    world.save()
    with subprocess.Popen(
        [BAREMO, "serve", "--port", "0"], cwd=world.folder, stdout=subprocess.PIPE, text=True
    ) as serve:
        try:
            link = serve.stdout.readline().split()[-1]
            with httpx2.Client(trust_env=False, follow_redirects=True) as browser:
                assert "No results yet" in browser.get(link).text
        finally:
            stopped = run(BAREMO, "down", cwd=world.folder)
        assert (serve.wait(30), stopped) == (0, "Stopped the app.\n")
    assert world.rows("table baremo_grading.tokens") == []
