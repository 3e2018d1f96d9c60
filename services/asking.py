"""Puts one case to a judge outside the work queue, for someone who is waiting on the answer."""

from collections.abc import Awaitable, Callable

from baremo.calls import PASSING, TROUBLE, Outcome, Reply, Request
from baremo.clock import Clock
from baremo.errors import Unavailable
from baremo.judging import Judging
from resources.judges.judge import LONGEST_PAUSE, MAX_SETBACKS, pause_after


async def see_through(judging: Judging, ask: Callable[[Request], Awaitable[Reply]], clock: Clock) -> None:
    """Until it is done or has a failure. Raises Unavailable if the judge cannot be reached."""
    setbacks = 0
    while not judging.is_done and not judging.failure and (request := judging.request()):
        reply = await ask(request)
        if reply.outcome in PASSING and (setbacks := setbacks + 1) < MAX_SETBACKS:
            await clock.sleep(min(pause_after(setbacks, reply), LONGEST_PAUSE))
        elif reply.outcome in (*TROUBLE, Outcome.NOT_RECORDED):
            raise Unavailable(f"The judge gave no answer. {reply.text}")
        else:
            judging.accept(reply)
