"""Carries a command through a restart of Postgres."""

import time
from collections.abc import Callable

import psycopg

from baremo.errors import Unavailable
from pipelines.cli.terminal import complain
from services.session import Session
from warehouse.connection import is_lost

WAIT_SECONDS = 120
MAX_RESTARTS = 5


def through_restarts[T](session: Session, action: Callable[[Session], T]) -> T:
    """The action must be safe to repeat.

    A restart reaches it as any error of three drivers, dbt or Dagster, so the session's own connection tells.
    """
    for _ in range(MAX_RESTARTS):
        try:
            return action(session)
        except Exception:
            if not is_lost(session.connection):
                raise
        complain(f"The connection to Postgres was lost. Waiting up to {WAIT_SECONDS} seconds to carry on.")
        _reconnect(session)
    raise _gave_up(f"The connection to Postgres was lost {MAX_RESTARTS} times. See the server's log.")


def _reconnect(session: Session) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            return session.reconnect()
        except (Unavailable, psycopg.OperationalError) as error:
            if time.monotonic() >= deadline:
                raise _gave_up(f"Postgres did not come back. {error}") from None
        time.sleep(0.5)


def _gave_up(cause: str) -> Unavailable:
    return Unavailable(f"{cause}\nWhat was committed is safe. Run the command again.")
