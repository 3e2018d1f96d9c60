"""The grading engine, which serves every grader.

The event loop here only makes calls. All else happens in `Desk.exchange`, one transaction at a time
and in a thread, so that the calls in flight carry on while Postgres works.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress

from baremo.clock import Clock
from baremo.graders import GRADERS
from baremo.work import Priority, Work
from services.batches.collecting import collect_due
from services.engine.desk import Desk
from services.engine.files import read_files
from services.engine.jobs import Assignment, Job, Tally
from services.session import Session
from warehouse import queue

# Replies are committed together, once this long has passed or a quarter of the jobs in hand are back.
_GATHER_SECONDS = 0.05
# However slow the calls, look this often for new work and new versions.
_LOOK_SECONDS = 1.0


def grade_due(
    session: Session,
    graders: list[str] | None = None,
    is_on_shift: Callable[[], bool] | None = None,
    on_progress: Callable[[Tally], None] = lambda tally: None,
    only: Work | None = None,
    tally: Tally | None = None,
) -> Tally:
    """Grade until nothing that can be done now is left."""
    graders, tally = graders or list(GRADERS), tally or Tally()
    with queue.enlisted(session.connection) as worker:
        calls, errors = ([], []) if only else collect_due(session, graders)
        for call in calls:
            tally.count(call)
        tally.batch_errors += errors
        desk = Desk(session, worker, Assignment(graders, is_on_shift, only), tally)
        try:
            # Always the same thread, since the allocator keeps for each thread the most that it ever used.
            with ThreadPoolExecutor(1, "desk") as thread:
                asyncio.run(_make_calls(desk, thread, session.clock, on_progress))
        except BaseException as stop:
            if not isinstance(stop, Exception):  # Ctrl-C, or Dagster's own interruption.
                desk.wind_up()
            raise
        desk.close()
    return desk.hand.tally


async def _make_calls(desk: Desk, thread: Executor, clock: Clock, on_progress: Callable[[Tally], None]) -> None:
    back: list[Job] = []
    any_back, many_back = asyncio.Event(), asyncio.Event()
    tasks: set[asyncio.Task[None]] = set()

    def send(job: Job) -> bool:
        job.is_sent = desk.hand.is_wanted(job)
        return job.is_sent

    async def call(job: Job) -> None:
        if job.pause:
            await clock.sleep(job.pause)
        if job.request:
            job.reply = await job.judge.ask(job.request, lambda: send(job), job.work.priority != Priority.LIVE)
        else:
            job.uploads = await read_files(desk.hand.session.project, job.judging.case.conversation, clock.now())
        back.append(job)
        any_back.set()
        if len(back) * 4 >= len(desk.hand.jobs):
            many_back.set()

    try:
        while True:
            replies = back.copy()
            back.clear()
            any_back.clear()
            many_back.clear()
            ready, has_more = await asyncio.wrap_future(thread.submit(desk.exchange, replies))
            on_progress(desk.hand.tally)
            for task in [task for task in tasks if task.done()]:
                tasks.remove(task)
                task.result()
            tasks.update(asyncio.create_task(call(job)) for job in ready)
            if has_more:
                continue
            if not desk.hand.jobs:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(any_back.wait(), _LOOK_SECONDS if tasks or back else _GATHER_SECONDS)
                await asyncio.wait_for(many_back.wait(), _GATHER_SECONDS)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for judge in desk.claimer.judges.values():
            await judge.close()
