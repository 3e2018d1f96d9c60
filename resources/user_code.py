"""Calling the user's own function or endpoint, which regression tests and trials both do."""

import asyncio
import inspect
import os
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import Any

from baremo.errors import UserError


class FunctionFailed(Exception):
    """Whatever the user's function raised, SystemExit included, as an ordinary error."""

    def __init__(self, error: BaseException) -> None:
        super().__init__(f"{type(error).__name__}: {error}")
        self.error = error


def bearer_headers(variable: str | None) -> dict[str, str]:
    if not variable:
        return {}
    token = os.environ.get(variable, "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise UserError(f"The endpoint's key is missing or garbled. Put it in the environment: export {variable}=...")
    return {"Authorization": f"Bearer {token}"}


def make_importable(folder: Path) -> None:
    """For good, since a function may import its neighbours only once it is called."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


async def call_function(name: str, call: Callable[[], Any]) -> Any:
    """Raises FunctionFailed. The call runs on other threads, so a timeout around it works even if it blocks."""
    ending: Future[Any] = Future()
    ending.set_running_or_notify_cancel()

    def run() -> None:
        try:
            ending.set_result(call())
        except BaseException as error:
            ending.set_result(FunctionFailed(error))

    # A thread cannot be killed. Unlike asyncio's own, a daemon that hangs lets the command end.
    threading.Thread(target=run, daemon=True).start()
    returned = await asyncio.wrap_future(ending)
    if inspect.isawaitable(returned):
        returned = await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_awaited(returned), _loop_of(name)))
    if isinstance(returned, FunctionFailed):
        raise returned
    return returned


async def _awaited(awaitable: Awaitable[Any]) -> Any:
    try:
        return await awaitable
    except BaseException as error:
        return FunctionFailed(error)


@cache
def _loop_of(name: str) -> asyncio.AbstractEventLoop:
    """One for all of a function's calls, since the clients that it keeps are tied to a loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=name, daemon=True).start()
    return loop
