"""The user's own Python function."""

import asyncio
import inspect
import sys
from annotationlib import Format
from pathlib import Path
from types import ModuleType

from baremo.calls import Json
from baremo.errors import UserError
from baremo.trials.attempts import Attempt, Status, answered
from baremo.trials.configuration import Frozen
from resources.user_code import FunctionFailed, call_function, make_importable

# A file may import far more slowly than its function answers.
LOADING_SECONDS = 120


class Function:
    def __init__(self, frozen: Frozen, folder: Path) -> None:
        settings = frozen.settings
        self.concurrency, self.timeout = settings.concurrency or 1, settings.timeout_seconds
        file, _, name = str(settings.python).rpartition(":")
        self.name = f"trial_{frozen.hash()}"
        module = sys.modules[self.name] = ModuleType(self.name)
        module.__file__ = str(folder / file)
        make_importable(folder)
        seconds = max(self.timeout, LOADING_SECONDS)

        def load() -> None:  # From the very text that was hashed, which an import's cached bytecode might not be.
            exec(compile(frozen.source or "", folder / file, "exec"), module.__dict__)

        try:
            asyncio.run(asyncio.wait_for(call_function(self.name, load), seconds))
        except TimeoutError:
            raise UserError(
                f"{file} did not load within {seconds:g} seconds. Move what waits into `{name}`, "
                "or raise `timeout_seconds`."
            ) from None
        except FunctionFailed as failure:
            raise UserError(f"{file} cannot be loaded: {failure}") from None
        try:
            self.function = getattr(module, name)
            inspect.signature(self.function, annotation_format=Format.STRING).bind({})
        except AttributeError, TypeError:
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
