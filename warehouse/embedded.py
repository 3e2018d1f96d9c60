"""A project's own Postgres server: private to its user, on loopback, and started on demand."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

import platformdirs
import psutil
from filelock import FileLock

from baremo.errors import Unavailable
from baremo.project_folder import state_folder
from warehouse.binaries import find_binaries
from warehouse.connection import connect, value

_SETTINGS = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 200
shared_buffers = 256MB
work_mem = 32MB
max_wal_size = 2GB
random_page_cost = 1.1
jit = off
# A statement in the log could hold a transcript.
log_min_error_statement = panic
log_error_verbosity = terse
log_checkpoints = off
"""
_SETTLE_SECONDS = 60


def home() -> Path:
    """Where servers keep their data. Postgres refuses root, and no other account can enter root's home."""
    default = "/var/lib/baremo" if os.geteuid() == 0 else platformdirs.user_data_dir("baremo")
    folder = Path(os.environ.get("BAREMO_HOME") or default).resolve()
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o755)
    return folder


def server_folder(project: Path) -> Path:
    """The project's server. It follows a project that is moved, and a copy gets its own."""
    state = state_folder(project)
    with FileLock(state / "server.lock"):
        name = _read(state / "server")
        owner = _read(home() / name / "project") if name else None
        is_copy = owner and Path(owner) != project and _read(Path(owner) / state.name / "server") == name
        if not name or is_copy:
            name = f"server-{secrets.token_hex(6)}"
            (state / "server").write_text(name)
        folder = home() / name
        if is_copy or owner != str(project):
            folder.mkdir(mode=0o700, exist_ok=True)
            (folder / "project").write_text(str(project))
    return folder


def start(folder: Path) -> str:
    """Start the server unless it is running, and return its URL."""
    with FileLock(_lock_file(folder)):
        deadline = time.monotonic() + _SETTLE_SECONDS
        while _is_running(folder) and _status(folder) != "ready" and time.monotonic() < deadline:
            time.sleep(0.1)  # It is starting, recovering from a crash or shutting down.
        if not _is_running(folder):
            _start(folder)
        # The server's own word, since someone else may have started it.
        if (port := _pid_file_line(folder, 4)) and port != _read(folder / "port"):
            (folder / "port").write_text(port)
        if not (folder / "ready").exists():
            with connect(_url(folder, "postgres")) as connection:
                if not value(connection, "select 1 from pg_database where datname = 'baremo'"):
                    connection.execute("create database baremo")
            (folder / "ready").touch()
    return _url(folder, "baremo")


def stop(folder: Path) -> bool:
    with FileLock(_lock_file(folder)):
        if not _is_running(folder):
            return False
        _run(folder, "pg_ctl", "stop", "--wait", "--mode=fast", f"--pgdata={folder / 'data'}")
        return True


def remove(folder: Path) -> None:
    """Stop a server and delete all its data."""
    stop(folder)
    shutil.rmtree(folder)
    _lock_file(folder).unlink(missing_ok=True)


def _lock_file(folder: Path) -> Path:
    return folder.with_suffix(".lock")


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _start(folder: Path) -> None:
    data = folder / "data"
    if not data.exists():
        _initialise(folder)
    # The same port each time where possible, since BI tools remember it.
    port = free_port(int(_read(folder / "port") or 0))
    _run(folder, "pg_ctl", "start", "--wait", f"--pgdata={data}", f"--log={folder / 'log'}", f"--options=-p {port}")


def _initialise(folder: Path) -> None:
    password, unfinished = folder / "password", folder / "new-data"
    password.write_text(secrets.token_urlsafe(24))
    password.chmod(0o600)
    if os.geteuid() == 0:
        account = next(entry for name in ("postgres", "nobody") for entry in pwd.getpwall() if entry.pw_name == name)
        for path in (folder, password):
            os.chown(path, account.pw_uid, account.pw_gid)
    shutil.rmtree(unfinished, ignore_errors=True)
    locale = "C.UTF-8" if psutil.LINUX else "en_US.UTF-8"
    options = ["--username=baremo", f"--pwfile={password}", "--auth=scram-sha-256", "--encoding=UTF8"]
    _run(folder, "initdb", f"--pgdata={unfinished}", f"--locale={locale}", *options)
    with (unfinished / "postgresql.conf").open("a") as file:
        file.write(_SETTINGS)
    unfinished.rename(folder / "data")


def _is_running(folder: Path) -> bool:
    try:
        process = psutil.Process(int(_pid_file_line(folder, 1)))
        return process.status() != psutil.STATUS_ZOMBIE and str(folder / "data") in process.cmdline()
    except ValueError, psutil.Error:
        return False


def _status(folder: Path) -> str:
    return _pid_file_line(folder, 8)


def _pid_file_line(folder: Path, number: int) -> str:
    return "".join((_read(folder / "data" / "postmaster.pid") or "").splitlines()[number - 1 : number])


def _run(folder: Path, program: str, *arguments: str) -> None:
    major = _read(folder / "data" / "PG_VERSION")
    path = find_binaries(folder.parent, int(major) if major else None) / program
    owner = folder.stat()
    account: dict[str, Any] = {}
    if os.geteuid() == 0:
        account = {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}
    done = subprocess.run(
        [path, *arguments],
        cwd="/",
        env={"PATH": os.defpath, "LC_ALL": "C"},  # The server has no use for the judge's keys.
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        start_new_session=True,  # Ctrl-C on a command must not stop the server.
        **account,
    )
    if done.returncode:
        raise Unavailable(
            f"The embedded Postgres failed: {done.stderr.strip()}\nSee {folder / 'log'}. Set BAREMO_HOME to keep "
            "its data in another folder, or BAREMO_DATABASE_URL to use another server."
        )


def _url(folder: Path, database: str) -> str:
    return f"postgresql://baremo:{_read(folder / 'password')}@127.0.0.1:{_read(folder / 'port')}/{database}"


def _read(path: Path) -> str | None:
    try:
        return path.read_text().strip()
    except FileNotFoundError, NotADirectoryError, PermissionError:
        return None
