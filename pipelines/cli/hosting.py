"""`serve` and `token`, and the app's part in `up` and `down`."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from baremo.access import Role
from baremo.addresses import SERVED_AT, app_address
from baremo.project_folder import project_folder, state_folder
from pipelines.cli.terminal import local_time, say, table
from services import access
from services.session import open_session
from warehouse import tokens


@contextmanager
def hosted_app(folder: Path, host: str, port: int) -> Iterator[None]:
    from web.server import serving

    with serving(folder, host, port) as served:
        os.environ[SERVED_AT] = served.url
        say(f"Review app: {served.link}")
        say("That link signs you in as an administrator, for a day at most. `baremo token create` makes lasting ones.")
        yield


def serve(folder: Path, host: str, port: int) -> None:
    folder = project_folder(folder)
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    # `down` finds each server by its lock, which is free once the process has gone.
    lock = FileLock(state_folder(folder) / f"serve-{os.getpid()}.lock")
    with suppress(KeyboardInterrupt), lock, hosted_app(folder, host, port):
        say("Posted messages are graded by `baremo run` or `baremo up`. Ctrl-C or `baremo down` stops this.")
        threading.Event().wait()


def stop_servers(state: Path, seconds: float) -> bool:
    was_running = False
    for path in state.glob("serve-*.lock"):
        try:
            FileLock(path).acquire(timeout=0).lock.release()
        except Timeout:
            was_running = True
            with suppress(ProcessLookupError, Timeout):
                os.kill(int(path.stem.removeprefix("serve-")), signal.SIGTERM)
                FileLock(path).acquire(timeout=seconds).lock.release()
        else:
            path.unlink(missing_ok=True)
    return was_running


def create_token(folder: Path, name: str, role: Role, workspace: str | None, days: int | None) -> None:
    with open_session(folder) as session:
        token = access.create_token(session, name, role, workspace, days)
    print(token)  # Alone on standard output, for a script to capture.
    print("It is shown only now: Baremo keeps just its hash.", file=sys.stderr)
    if role != "ingest":
        print(f"Sign in with it at {app_address(session.project.settings.app_url)}/sign-in", file=sys.stderr)


def list_tokens(folder: Path, workspace: str | None) -> None:
    with open_session(folder) as session:
        found, zones, now = tokens.listed(session.connection, workspace), session.catalog().zones, session.clock.now()
    lines = []
    for row in found:
        zone, ends = zones[row["workspace"]], row["expires_at"]
        state = "active" if ends is None else "expired" if ends <= now else f"until {local_time(ends, zone)}"
        made = local_time(row["created_at"], zone)
        lines.append(
            (
                row["token_id"],
                row["name"],
                row["workspace"],
                row["role"],
                made,
                "revoked" if row["revoked_at"] else state,
            )
        )
    if lines:
        table(("number", "name", "workspace", "role", "made", "state"), lines)
    else:
        say("There are no tokens. `baremo token create NAME --role reviewer` makes one.")


def revoke_token(folder: Path, number: int) -> None:
    with open_session(folder) as session:
        access.revoke_token(session, number)
    say(f"Revoked token {number}.")
