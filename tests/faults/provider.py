"""The tests' provider, which keeps its own bill and can be made to misbehave."""

import asyncio
import re
import threading
from collections import Counter

from aiohttp import web

from tests.support.provider import Asked, Provider

LATENCY = 0.02


class FaultyProvider(Provider):
    """`trouble`, while it is set, gets each request first. It answers in the provider's place, or returns None."""

    def __init__(self):
        super().__init__()
        self.trouble = None
        self.turned_away = 0
        self.billed = Counter()  # By conversation. A call is billed once it is taken on, whoever is left to hear.
        self._pause_at, self._resumed = None, threading.Event()
        self.is_paused = False

    def pause_at(self, calls):
        """Hold every answer from that call on, so that a fault finds the same moment on any machine."""
        self._pause_at = self.billed.total() + calls
        self._resumed.clear()

    def resume(self):
        self._pause_at, self.is_paused = None, False
        self._resumed.set()

    def stop_listening(self):
        """An outage in which connections are refused."""
        (site,) = self._runner.sites
        self._do(site.stop())
        for connection in self._runner.server.connections:
            self._loop.call_soon_threadsafe(connection.force_close)

    def listen(self):
        self._do(web.TCPSite(self._runner, "127.0.0.1", int(self.url.rpartition(":")[2])).start())

    def bill(self, asked):
        self.billed[re.search(r"ticket (\S+)\.", asked.user)[1]] += 1

    def _do(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _handle(self, request):
        asked = Asked(request.path, {}, await request.json())
        if self.trouble and (response := await self.trouble(self, request, asked)) is not None:
            self.turned_away += 1
            return response
        self.bill(asked)
        if self._pause_at is not None and self.billed.total() >= self._pause_at:
            self.is_paused = True
            while not self._resumed.is_set():
                await asyncio.sleep(0.01)
        await asyncio.sleep(LATENCY)
        return web.json_response(self.completion(asked, asked.answer()))


def error(status, message, headers=None):
    async def trouble(provider, request, asked):
        return web.json_response({"error": {"message": message}}, status=status, headers=headers)

    return trouble


def now_and_then(trouble, share, chance):
    async def sometimes(*call):
        return await trouble(*call) if chance.random() < share else None

    return sometimes


def for_the_next(calls, trouble):
    left = iter(range(calls))

    async def at_first(*call):
        return None if next(left, None) is None else await trouble(*call)

    return at_first


async def hang(provider, request, asked):
    """Takes the call on, and says nothing until the caller hangs up."""
    provider.bill(asked)
    while request.transport:
        await asyncio.sleep(0.05)
    return web.Response()


async def trickle(provider, request, asked):
    """Keeps the connection busy with an answer that never ends."""
    provider.bill(asked)
    response = web.StreamResponse(headers={"Content-Type": "application/json"})
    await response.prepare(request)
    while request.transport:
        await response.write(b" ")
        await asyncio.sleep(0.2)
    return response


async def break_off(provider, request, asked):
    provider.bill(asked)
    response = web.StreamResponse(headers={"Content-Type": "application/json", "Content-Length": "900"})
    await response.prepare(request)
    await response.write(b'{"choices": [')
    await asyncio.sleep(0.05)
    if request.transport:
        request.transport.abort()
    return response
