"""A judge in use: its provider, behind a throttle. Every call returns a reply, and none raises."""

import asyncio
import pkgutil
import random
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from baremo.caching import Breakpoints
from baremo.calls import TROUBLE, Outcome, Reply, Request
from resources.judges.errors import MISREAD, NOT_THIS_API, TIMED_OUT, fit_to_store
from resources.judges.profile import CONNECT_SECONDS, Profile
from resources.judges.throttle import Throttle

# By name, so that only the SDK in use is imported.
PROVIDERS = {
    "openai": "resources.judges.openai_chat:OpenAIChat",
    "anthropic": "resources.judges.anthropic_messages:AnthropicMessages",
    "ollama": "resources.judges.ollama:Ollama",
    "recorded": "resources.judges.recorded:Recorded",
}

MAX_SETBACKS = 6
LONGEST_PAUSE = 60.0


class Provider(Protocol):
    async def ask(self, request: Request) -> Reply: ...

    async def close(self) -> None: ...


class Judge:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.throttle = Throttle(profile.concurrency)
        self.successes = 0
        self.breakpoints = Breakpoints(profile.cache) if profile.cache else None
        self._provider: Provider | None = None

    async def ask(
        self, request: Request, is_wanted: Callable[[], bool] = lambda: True, can_wait: bool = False
    ) -> Reply:
        """`is_wanted` is asked after the wait for a place, so that queued calls can be dropped unpaid."""
        cache = self.breakpoints if self.breakpoints and self.breakpoints.terms.covers(request.system) else None
        if cache:
            cache.expect(request.system)
        entry_pass = await self.throttle.enter(can_wait)
        reply = Reply(Outcome.UNSENT)
        try:
            if cache and await self._is_worth_caching(cache, request.system):
                request = replace(request, cache_system=True)
            if is_wanted():
                reply = await self._ask(request)
        finally:
            succeeded = reply.outcome not in (*TROUBLE, Outcome.UNSENT)
            self.successes += succeeded
            if cache and request.cache_system:
                cache.note(request.system, succeeded, time.monotonic())
            self.throttle.leave(entry_pass, reply.outcome is Outcome.RATE_LIMITED, succeeded)
        return reply

    async def close(self) -> None:
        if self._provider:
            await self._provider.close()

    async def _is_worth_caching(self, cache: Breakpoints, system: str) -> bool:
        if cache.is_warm(system, time.monotonic()):
            return True
        await asyncio.sleep(0)  # The calls that were started with this one join the queue first.
        return cache.should_write(system, self.throttle.has_backlog)

    async def _ask(self, request: Request) -> Reply:
        if self._provider is None:
            self._provider = pkgutil.resolve_name(PROVIDERS[self.profile.settings.provider])(self.profile)
        started = time.perf_counter()
        try:
            # The SDKs time each read, so a server that sends a byte now and then would hold the call for ever.
            async with asyncio.timeout(CONNECT_SECONDS + self.profile.settings.timeout_seconds):
                reply = await self._provider.ask(request)
        except TimeoutError:
            reply = TIMED_OUT
        except MISREAD:
            reply = NOT_THIS_API
        limits = self.profile.limits
        if reply.context_tokens and reply.context_tokens < limits.context_tokens:
            self.profile = replace(self.profile, limits=replace(limits, context_tokens=reply.context_tokens))
        return replace(fit_to_store(reply, self.profile.key), seconds=time.perf_counter() - started)


def pause_after(setbacks: int, reply: Reply) -> float:
    """How long to wait before trying again. The jitter keeps calls that failed together apart."""
    backoff: float = 0.125 * 2**setbacks
    return max(reply.retry_after or 0, backoff) * random.uniform(1, 1.25)
