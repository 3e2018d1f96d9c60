"""`worker`: a Celery worker that grades backlogs for the project's Dagster."""

import os
import socket
from pathlib import Path

from baremo.errors import UserError
from pipelines.cli.terminal import say
from pipelines.instance import instance_environment
from resources import broker, database
from services.checking import judges_of
from services.session import open_session


def work(folder: Path) -> None:
    if not broker.is_set():
        raise UserError(f"Set {broker.URL_VARIABLE} to the Redis that `baremo up` was given.")
    if not os.environ.get(database.URL_VARIABLE):  # On another machine it would start an empty Postgres.
        raise UserError(f"Set {database.URL_VARIABLE} to the project's warehouse. `baremo db url` prints it.")
    with open_session(folder) as session:
        judges_of(session.project.settings)
    os.environ.update(instance_environment(session.project.folder))
    broker.idle_workers()  # Says what is wrong now, where Celery would keep trying.
    import pipelines.definitions  # noqa: F401  So that its first step starts at once.

    say("Waiting for a backlog. Ctrl-C stops this worker.")
    name = f"baremo-{os.getpid()}@{socket.gethostname()}"
    options = ["--pool=solo", "--concurrency=1", "--without-gossip", "--without-mingle", "--loglevel=warning"]
    broker.celery_app().start(["--quiet", "worker", f"--queues={broker.QUEUE}", f"--hostname={name}", *options])
