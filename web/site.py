"""What the requests of one server share: the project, connections, and work that outlasts a request."""

import asyncio
import logging
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from fastapi.concurrency import contextmanager_in_threadpool

from baremo.clock import Clock
from baremo.errors import UserError
from baremo.project_folder import PROJECT_FILE, read_project
from resources.database import database_url
from services.loading import file_stamp
from services.session import Session, apply_operating_settings, open_session
from warehouse.pool import open_pool

REQUESTS_AT_ONCE = 8
ADVICE_AT_ONCE = 16

log = logging.getLogger("baremo.web")


class Site:
    def __init__(self, folder: Path, clock: Clock) -> None:
        self.clock = clock
        self._stamp = file_stamp(folder / PROJECT_FILE)
        with open_session(folder, clock) as session:
            self.project = session.project
        self.draft_fault: str | None = None
        # Each kind of work has its own share of the pool, so a slow judge cannot hold up a page or a message.
        self._pool = open_pool(database_url(self.project.folder), REQUESTS_AT_ONCE + ADVICE_AT_ONCE + 2)
        self._requests = asyncio.Semaphore(REQUESTS_AT_ONCE)
        self._advisers = ThreadPoolExecutor(ADVICE_AT_ONCE, "advice")
        self._notifier = ThreadPoolExecutor(1, "notifications")
        self._grader = ThreadPoolExecutor(1, "quality")
        self._reloading = threading.Lock()
        self._dbt: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    @contextmanager
    def session(self) -> Iterator[Session]:
        with self._pool.connection() as connection:
            with self._reloading:
                if (stamp := file_stamp(self.project.folder / PROJECT_FILE)) != self._stamp:
                    try:
                        project = read_project(self.project.folder)
                        apply_operating_settings(Session(project, connection, self.clock))
                        self.project, self.draft_fault = project, None
                    except UserError as error:  # A half-edited file must not turn messages away.
                        self.draft_fault = str(error)
                    self._stamp = stamp
            yield Session(self.project, connection, self.clock)

    @asynccontextmanager
    async def request_session(self) -> AsyncIterator[Session]:
        """Waits its turn without a thread. Threads that waited for connections would starve those that have one."""
        async with self._requests, contextmanager_in_threadpool(self.session()) as session:
            yield session

    def ask_judge[T](self, question: Callable[[Session], T]) -> Future[T]:
        return self._advisers.submit(self._in_session, question)

    def notify_soon(self) -> Future[None]:
        from services.notifying import deliver_due

        return self._later(self._notifier, deliver_due)

    def grade_quality_soon(self) -> Future[None]:
        """There may be no daemon. If there is, the two share the queue as any workers do."""
        return self._later(self._grader, self._grade_quality)

    def close(self) -> None:
        self._is_closed = True
        if self._dbt:
            self._dbt.terminate()  # Its batch of changes stays queued for the next build.
        for executor in (self._advisers, self._notifier, self._grader):
            executor.shutdown(cancel_futures=True)
        self._pool.close()

    def _grade_quality(self, session: Session) -> None:
        from services.engine import grade_due

        grade_due(session, ["quality"])
        if not self._is_closed:
            # In a process of its own, since dbt changes the environment and would slow every page while it ran.
            command = [sys.executable, "-P", "-m", "services.marts", str(self.project.folder)]
            self._dbt = subprocess.Popen(command, stdin=subprocess.DEVNULL)
            self._dbt.wait()

    def _in_session[T](self, job: Callable[[Session], T]) -> T:
        with self.session() as session:
            return job(session)

    def _later(self, executor: ThreadPoolExecutor, job: Callable[[Session], object]) -> Future[None]:
        def logged() -> None:
            try:
                self._in_session(job)
            except Exception:
                log.exception("Background work failed. It stays queued, and the next run does it.")

        return executor.submit(logged)
