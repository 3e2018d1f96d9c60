"""The automations that a trial can put to the test."""

from typing import Protocol

from baremo.calls import Json
from baremo.trials.attempts import Attempt


class Automation(Protocol):
    concurrency: int

    async def attempt(self, request: Json) -> Attempt | None:
        """`request` has `request_id`, `text`, and the `existing` records. None if the budget allows no call."""

    async def close(self) -> None: ...
