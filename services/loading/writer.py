"""Has Postgres write one batch while Python prepares the next, so that a load uses two cores."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from warehouse.connection import Connection

# After each wait on Postgres the thread needs the interpreter's lock again. By default that takes 5 ms every time.
_USUAL_TURN, _QUICK_TURN = sys.getswitchinterval(), 0.0002


class Writer:
    """The connection is its own from `start` until `wait`."""

    def __init__(self, thread: ThreadPoolExecutor) -> None:
        self._thread = thread
        self._writing: Future[None] | None = None

    def start(self, write: Callable[[], None]) -> None:
        sys.setswitchinterval(_QUICK_TURN)
        self._writing = self._thread.submit(write)

    def wait(self) -> None:
        if self._writing:
            self._writing.result()


@contextmanager
def background_writer(connection: Connection) -> Iterator[Writer]:
    with ThreadPoolExecutor(1, "load") as thread:
        writer = Writer(thread)
        try:
            yield writer
            writer.wait()
        except KeyboardInterrupt:
            connection.cancel_safe()  # It may be waiting for another load, however long that takes.
            raise
        finally:
            sys.setswitchinterval(_USUAL_TURN)
