"""The Redis through which Dagster hands grading to Celery workers. It carries no transcript and no key."""

import os
from importlib.util import find_spec
from typing import Any

from baremo.errors import Unavailable, UserError

URL_VARIABLE = "BAREMO_BROKER_URL"
QUEUE = "baremo"
_SCHEMES = ("redis://", "rediss://")
_REPLY_SECONDS = 1.0


def is_set() -> bool:
    url = os.environ.get(URL_VARIABLE)
    if url and not url.startswith(_SCHEMES):
        raise UserError(f"{URL_VARIABLE} is not a Redis URL. Write redis://:password@host:6379/0.")
    if url and not find_spec("dagster_celery"):
        install = "uv tool install --compile-bytecode --excludes excludes.txt '.[celery]'"
        raise UserError(f"{URL_VARIABLE} needs the celery extra. In a clone, run `{install}`.")
    return bool(url)


def celery_app() -> Any:
    from dagster_celery.make_app import make_app
    from dagster_celery.tasks import create_task

    url = os.environ[URL_VARIABLE]
    app = make_app({"broker": url, "backend": url})
    app.conf.update(
        task_queues=None,
        task_default_queue=QUEUE,
        worker_prefetch_multiplier=1,  # A step may last minutes, so a worker must not keep a second from the others.
        worker_redirect_stdouts=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    create_task(app, shared=False)
    return app


def idle_workers() -> int:
    """A worker runs one step at a time in its only thread, so a busy one does not answer."""
    from kombu.exceptions import OperationalError
    from redis import RedisError

    with celery_app() as app, app.connection_for_write() as connection:
        try:
            connection.ensure_connection(max_retries=0, timeout=5)
            replies = app.control.inspect(timeout=_REPLY_SECONDS, connection=connection).active_queues() or {}
        except (OperationalError, RedisError) as error:
            raise Unavailable(f"Cannot reach the broker: {error} Check Redis and {URL_VARIABLE}.") from None
    return sum(any(queue["name"] == QUEUE for queue in queues) for queues in replies.values())
