"""Limits calls in flight: fewer at once after a rate limit, and back up as calls succeed."""

import asyncio
from collections import deque

_CUT = 0.6
_GROWTH_PER_SUCCESS = 0.25


class Throttle:
    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self._in_flight = 0
        self._cuts = 0
        self._first: deque[asyncio.Future[None]] = deque()
        self._later: deque[asyncio.Future[None]] = deque()

    @property
    def has_backlog(self) -> bool:
        return (len(self._first) + len(self._later)) * 2 >= self.limit

    async def enter(self, can_wait: bool = False) -> int:
        """Wait for a place, in order of arrival but for those that can wait. Returns a pass to hand to `leave`."""
        place = asyncio.get_running_loop().create_future()
        (self._later if can_wait else self._first).append(place)
        self._admit()
        await place
        return self._cuts

    def leave(self, entry_pass: int, was_limited: bool, succeeded: bool) -> None:
        self._in_flight -= 1
        # Calls that were in flight together are limited together, and count as one warning.
        if was_limited and entry_pass == self._cuts:
            self.limit = max(1.0, self.limit * _CUT)
            self._cuts += 1
        elif succeeded:
            self.limit = min(float(self.ceiling), self.limit + _GROWTH_PER_SUCCESS)
        self._admit()

    def _admit(self) -> None:
        while (waiting := self._first or self._later) and self._in_flight < int(self.limit):
            place = waiting.popleft()
            if not place.cancelled():
                self._in_flight += 1
                place.set_result(None)
