"""Dagster's code server, UI and daemon, each started again if it stops. `dagster dev` would stop them all."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from baremo.errors import Unavailable
from baremo.project_folder import state_folder
from baremo.text import to_json
from pipelines.cli.terminal import complain

STOP_SECONDS = 5
MAX_RESTARTS = 5
# A process that has lived this long starts a new count.
_STEADY_SECONDS = 60
# Every process that `up` starts inherits this variable, and is found by it even once orphaned.
_MARK = "BAREMO_UP"
_LOG_BYTES = 10_000_000
_MODULE = "pipelines.definitions"


@dataclass
class _Child:
    name: str
    arguments: list[str]
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0
    restarts: int = 0


class Supervisor:
    def __init__(self, folder: Path, port: int) -> None:
        self.folder, self.port = folder, port
        self.log = state_folder(folder) / "dagster.log"
        self.log.write_bytes(b"")
        # Private, since whoever reaches the socket can start runs. The project's own path may be too long for one.
        self._private = TemporaryDirectory(prefix="baremo-up-")
        self._socket, workspace = (f"{self._private.name}/{name}" for name in ("code", "workspace.yaml"))
        location = {"grpc_server": {"location_name": _MODULE, "socket": self._socket}}
        Path(workspace).write_text(to_json({"load_from": [location]}))
        served = [f"--module-name={_MODULE}", f"--location-name={_MODULE}", f"--socket={self._socket}"]
        shown = ["--host=127.0.0.1", f"--port={port}", "--dagster-log-level=warning"]
        self._children = [
            _Child("code server", ["dagster", "api", "grpc", *served, "--log-level=warning"]),
            _Child("daemon", ["dagster._daemon", "run", f"--workspace={workspace}", "--log-level=warning"]),
            _Child("webserver", ["dagster_webserver", f"--workspace={workspace}", *shown]),
        ]

    def __enter__(self) -> Supervisor:
        return self

    def __exit__(self, *_: object) -> None:
        self._private.cleanup()

    def start(self) -> None:
        """Returns once the UI answers."""
        code_server, *others = self._children
        self._start(code_server)
        self._wait_for(socket.AF_UNIX, self._socket)
        for child in others:
            self._start(child)
        self._wait_for(socket.AF_INET, ("127.0.0.1", self.port))

    def restart_stopped(self) -> None:
        for child in self._children:
            if child.process and child.process.poll() is not None:
                child.restarts = 1 + child.restarts * (time.monotonic() - child.started_at < _STEADY_SECONDS)
                if child.restarts > MAX_RESTARTS:
                    raise Unavailable(f"Dagster's {child.name} keeps stopping. See {self.log}.")
                complain(f"Dagster's {child.name} stopped. Starting it again.")
                self._start(child)

    def rotate_log(self) -> None:
        """In place, since the children keep it open."""
        with suppress(FileNotFoundError):
            if self.log.stat().st_size > _LOG_BYTES:
                shutil.copyfile(self.log, f"{self.log}.1")
                self.log.write_bytes(b"")

    def _start(self, child: _Child) -> None:
        with self.log.open("ab") as output:
            child.started_at = time.monotonic()
            child.process = subprocess.Popen(
                [sys.executable, "-m", *child.arguments],
                cwd=self.log.parent,  # Not the project's folder, where a user's modules could hide Baremo's.
                env=os.environ | {_MARK: str(self.folder)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def _wait_for(self, family: socket.AddressFamily, address: str | tuple[str, int]) -> None:
        while True:
            with socket.socket(family) as probe:
                if probe.connect_ex(address) == 0:
                    return
            self.restart_stopped()
            time.sleep(0.2)


def stop_children(folder: Path) -> bool:
    def alive() -> list[psutil.Process]:
        return [p for p in psutil.process_iter(["environ"]) if (p.info["environ"] or {}).get(_MARK) == str(folder)]

    found = alive()
    for process in found:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    while alive() and time.monotonic() < deadline:
        time.sleep(0.2)
    for process in alive():
        with suppress(psutil.Error):
            process.kill()
    return bool(found)
