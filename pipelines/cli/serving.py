"""`up` and `down`: Dagster's UI and daemon, as children that never outlive the command."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from socket import create_connection

import psutil
from filelock import FileLock, Timeout

from baremo.errors import UserError
from baremo.project_folder import project_folder, state_folder
from pipelines.cli.drafts import mention_draft
from pipelines.cli.hosting import hosted_app, stop_servers
from pipelines.cli.terminal import complain, say
from warehouse import embedded

# Every process that `up` starts inherits this variable, and is found by it even once orphaned.
_MARK = "BAREMO_UP"
_STOP_SECONDS = 5


def up(folder: Path, port: int, app_host: str, app_port: int) -> int:
    from pipelines.cli.launching import project_instance
    from services.checking import judges_of
    from services.session import open_session

    folder = project_folder(folder)
    state = state_folder(folder)
    try:
        lock = FileLock(state / "up.lock").acquire(timeout=0)
    except Timeout:
        raise UserError("Baremo is already up for this project. `baremo down` stops it.") from None
    with lock, ExitStack() as app:
        _stop_children(folder)  # Left by an `up` that was killed.
        if port == app_port or embedded.free_port(port) != port:
            raise UserError(f"Port {port} is in use. Choose another with --port.")
        with open_session(folder) as session, project_instance(session):
            judges_of(session.project.settings)
            session.project.inbox.mkdir(parents=True, exist_ok=True)
            mention_draft(session)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.default_int_handler)
        (state / "up.pid").write_text(str(os.getpid()))
        log = state / "dagster.log"
        try:
            app.enter_context(hosted_app(folder, app_host, app_port))
            dagster = _start_dagster(folder, port, log)
            say(f"Starting Dagster. Its log is {log}.")
            while dagster.poll() is None and not _is_listening(port):
                time.sleep(0.2)
            if dagster.poll() is None:
                say(f"Dagster UI: http://127.0.0.1:{port}")
                say(f"Watching {session.project.inbox}. Ctrl-C or `baremo down` stops it.")
            dagster.wait()
        except KeyboardInterrupt:
            return 0
        finally:
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, signal.SIG_IGN)
            _stop_children(folder)
            (state / "up.pid").unlink(missing_ok=True)
    complain(f"Dagster stopped by itself. See {log}.")
    return 1


def down(folder: Path) -> None:
    folder = project_folder(folder)
    state, stopped = state_folder(folder), []
    try:
        FileLock(state / "up.lock").acquire(timeout=0).lock.release()
    except Timeout:
        with suppress(FileNotFoundError, ProcessLookupError):
            os.kill(int((state / "up.pid").read_text()), signal.SIGTERM)
        with suppress(Timeout), FileLock(state / "up.lock", timeout=4 * _STOP_SECONDS):
            stopped.append("Dagster")
    if _stop_children(folder):
        stopped = ["Dagster"]
    if stop_servers(state, 2 * _STOP_SECONDS):
        stopped.append("the app")
    if (state / "server").exists() and embedded.stop(embedded.server_folder(folder)):
        stopped.append("Postgres")
    say(f"Stopped {' and '.join(stopped)}." if stopped else "Nothing was running.")


def _start_dagster(folder: Path, port: int, log: Path) -> subprocess.Popen[bytes]:
    command = [
        "dev",
        "--module-name=pipelines.definitions",
        "--host=127.0.0.1",
        f"--port={port}",
        "--log-level=warning",
    ]
    with log.open("wb") as output:
        return subprocess.Popen(
            [sys.executable, "-m", "dagster", *command],
            cwd=log.parent,  # Not the project's folder, where a user's modules could hide Baremo's.
            env=os.environ | {_MARK: str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )


def _is_listening(port: int) -> bool:
    try:
        create_connection(("127.0.0.1", port), timeout=1).close()
    except OSError:
        return False
    return True


def _stop_children(folder: Path) -> bool:
    def alive() -> list[psutil.Process]:
        return [p for p in psutil.process_iter(["environ"]) if (p.info["environ"] or {}).get(_MARK) == str(folder)]

    found = alive()
    for process in found:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + _STOP_SECONDS
    while alive() and time.monotonic() < deadline:
        time.sleep(0.2)
    for process in alive():
        with suppress(psutil.Error):
            process.kill()
    return bool(found)
