"""The user's own Python function."""

import asyncio
import inspect
import sys
from pathlib import Path
from types import ModuleType

from baremo.calls import Json
from baremo.errors import UserError
from baremo.trials.attempts import Attempt, Status, answered
from baremo.trials.configuration import Frozen
from resources.user_code import FunctionFailed, call_function, make_importable


class Function:
    def __init__(self, frozen: Frozen, folder: Path) -> None:
        settings = frozen.settings
        self.concurrency, self.timeout = settings.concurrency or 1, settings.timeout_seconds
        file, _, name = str(settings.python).rpartition(":")
        self.name = f"trial_{frozen.hash()}"
        module = sys.modules[self.name] = ModuleType(self.name)
        module.__file__ = str(folder / file)
        make_importable(folder)
        try:  # From the very text that was hashed, which an import's cached bytecode might not be.
            exec(compile(frozen.source or "", module.__file__, "exec"), module.__dict__)
        except (Exception, SystemExit) as error:
            raise UserError(f"{file} cannot be loaded: {type(error).__name__}: {error}") from None
        try:
            self.function = getattr(module, name)
            inspect.signature(self.function).bind({})
        except (AttributeError, TypeError):
            raise UserError(f"{file} needs a function `def {name}(request)`.") from None

    async def attempt(self, request: Json) -> Attempt:
        try:
            returned = await asyncio.wait_for(call_function(self.name, lambda: self.function(request)), self.timeout)
        except TimeoutError:
            return Attempt(Status.TIMED_OUT, error=f"No answer within {self.timeout:g} seconds.")
        except FunctionFailed as failure:
            status = Status.TIMED_OUT if isinstance(failure.error, TimeoutError) else Status.ERROR
            return Attempt(status, error=str(failure))
        return answered(returned)

    async def close(self) -> None:
        pass
