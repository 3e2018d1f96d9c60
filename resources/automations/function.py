"""The user's own Python function."""

import asyncio
import inspect
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from types import ModuleType

from baremo.calls import Json
from baremo.errors import UserError
from baremo.trials.attempts import Attempt, Status, answered
from baremo.trials.configuration import Frozen


class Function:
    def __init__(self, frozen: Frozen, folder: Path) -> None:
        settings = frozen.settings
        self.concurrency, self.timeout = settings.concurrency or 1, settings.timeout_seconds
        file, _, name = str(settings.python).rpartition(":")
        module = sys.modules[f"trial_{frozen.hash()}"] = ModuleType(f"trial_{frozen.hash()}")
        module.__file__ = str(folder / file)
        sys.path.insert(0, str(folder))
        try:  # From the very text that was hashed, which an import's cached bytecode might not be.
            exec(compile(frozen.source or "", module.__file__, "exec"), module.__dict__)
        except (Exception, SystemExit) as error:
            raise UserError(f"{file} cannot be loaded: {type(error).__name__}: {error}") from None
        finally:
            sys.path.remove(str(folder))
        try:
            self.function = getattr(module, name)
            inspect.signature(self.function).bind({})
        except (AttributeError, TypeError):
            raise UserError(f"{file} needs a function `def {name}(request)`.") from None

    async def attempt(self, request: Json) -> Attempt:
        ending: Future[Attempt] = Future()
        ending.set_running_or_notify_cancel()
        # A thread cannot be killed. As a daemon, one that hangs at least lets the process end.
        threading.Thread(target=lambda: ending.set_result(self._call(request)), daemon=True).start()
        try:
            return await asyncio.wait_for(asyncio.wrap_future(ending), self.timeout)
        except TimeoutError:
            return Attempt(Status.TIMED_OUT, error=f"No answer within {self.timeout:g} seconds.")

    async def close(self) -> None:
        pass

    def _call(self, request: Json) -> Attempt:
        try:
            returned = self.function(request)
            return answered(asyncio.run(returned) if inspect.iscoroutine(returned) else returned)
        except (Exception, SystemExit) as error:
            status = Status.TIMED_OUT if isinstance(error, TimeoutError) else Status.ERROR
            return Attempt(status, error=f"{type(error).__name__}: {error}")
