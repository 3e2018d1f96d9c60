"""Runs `baremo` as users do, and watches its time and memory."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from warehouse.embedded import free_port

BAREMO = Path(sys.executable).with_name("baremo")


@contextmanager
def peak_memory(pid: int) -> Iterator[list[int]]:
    """Holds the most megabytes that any Python process under this one has had. Linux keeps each one's peak."""
    peak, is_done = [0], threading.Event()

    def watch() -> None:
        while not is_done.wait(0.5):
            with suppress(psutil.Error, OSError, IndexError):
                for process in (root := psutil.Process(pid), *root.children(recursive=True)):
                    if "python" in process.exe():
                        status = Path(f"/proc/{process.pid}/status").read_text()
                        peak[0] = max(peak[0], int(status.split("VmHWM:")[1].split()[0]) // 1024)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        is_done.set()


def timed(folder: Path, *arguments: str | Path) -> tuple[float, int]:
    """Seconds and peak megabytes of one command."""
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen([BAREMO, *arguments], cwd=folder, stdout=quiet, stderr=quiet) as process:
        with peak_memory(process.pid) as peak:
            assert process.wait() == 0, f"baremo {arguments[0]} failed"
        return round(time.perf_counter() - started, 2), peak[0]


def median_seconds(folder: Path, *arguments: str, times: int = 3) -> float:
    return sorted(timed(folder, *arguments)[0] for _ in range(times))[times // 2]


@contextmanager
def running(folder: Path, *arguments: str, until: str) -> Iterator[int]:
    """A command that lasts, from when it has printed that it is ready. Gives its process id."""
    with subprocess.Popen([BAREMO, *arguments], cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout and any(until in line for line in process.stdout), f"baremo {arguments[0]} failed"
            yield process.pid
        finally:
            process.terminate()


@contextmanager
def up(folder: Path) -> Iterator[int]:
    with running(folder, "up", "--port", str(free_port()), "--app-port", "0", until="Dagster UI") as pid:
        yield pid


@contextmanager
def redis() -> Iterator[str]:
    port = free_port()
    command = ["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout and any("Ready to accept" in line for line in server.stdout)
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.terminate()
