"""`up` and `down`: Dagster's UI and daemon, as children that never outlive the command."""

import os
import signal
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from baremo.errors import Unavailable, UserError
from baremo.project_folder import project_folder, state_folder
from pipelines.cli.drafts import mention_draft
from pipelines.cli.hosting import hosted_app, stop_servers
from pipelines.cli.supervising import STOP_SECONDS, Supervisor, stop_children
from pipelines.cli.terminal import say
from resources.database import open_warehouse
from warehouse import embedded

if TYPE_CHECKING:
    from dagster import DagsterInstance

_LOOK_SECONDS = 3


def up(folder: Path, port: int, app_host: str, app_port: int) -> None:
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
        stop_children(folder)  # Left by an `up` that was killed.
        if port == app_port or embedded.free_port(port) != port:
            raise UserError(f"Port {port} is in use. Choose another with --port.")
        with open_session(folder) as session:
            instance = app.enter_context(project_instance(session))
            judges_of(session.project.settings)
            session.project.inbox.mkdir(parents=True, exist_ok=True)
            mention_draft(session)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.default_int_handler)
        (state / "up.pid").write_text(str(os.getpid()))
        try:
            app.enter_context(hosted_app(folder, app_host, app_port))
            dagster = app.enter_context(Supervisor(folder, port))
            say(f"Starting Dagster. Its log is {dagster.log}.")
            dagster.start()
            say(f"Dagster UI: http://127.0.0.1:{port}")
            say(f"Watching {session.project.inbox}. Ctrl-C or `baremo down` stops it.")
            while True:
                if _tend_warehouse(folder, instance):  # While Postgres is away, a restart could only fail.
                    dagster.restart_stopped()
                dagster.rotate_log()
                time.sleep(_LOOK_SECONDS)
        except KeyboardInterrupt:
            return
        finally:
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, signal.SIG_IGN)
            stop_children(folder)
            (state / "up.pid").unlink(missing_ok=True)


def _tend_warehouse(folder: Path, instance: DagsterInstance) -> bool:
    """Start the embedded server if it has stopped, and clear dead runs. Returns whether Postgres answered."""
    import psycopg
    from dagster_postgres.utils import DagsterPostgresException
    from sqlalchemy.exc import DBAPIError

    from pipelines.dead_runs import fail_dead_runs

    try:
        with open_warehouse(folder) as connection:
            fail_dead_runs(instance, connection)
    except Unavailable, psycopg.OperationalError, DBAPIError, DagsterPostgresException:
        return False
    return True


def down(folder: Path) -> None:
    folder = project_folder(folder)
    state, stopped = state_folder(folder), []
    try:
        FileLock(state / "up.lock").acquire(timeout=0).lock.release()
    except Timeout:
        with suppress(FileNotFoundError, ProcessLookupError):
            os.kill(int((state / "up.pid").read_text()), signal.SIGTERM)
        with suppress(Timeout), FileLock(state / "up.lock", timeout=4 * STOP_SECONDS):
            stopped.append("Dagster")
    if stop_children(folder):
        stopped = ["Dagster"]
    if stop_servers(state, 2 * STOP_SECONDS):
        stopped.append("the app")
    if (state / "server").exists() and embedded.stop(embedded.server_folder(folder)):
        stopped.append("Postgres")
    say(f"Stopped {' and '.join(stopped)}." if stopped else "Nothing was running.")
