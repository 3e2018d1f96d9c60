"""The user's own HTTP endpoint."""

import aiohttp

from baremo.calls import Json
from baremo.trials.attempts import Attempt, Status, answered_in_json
from baremo.trials.configuration import Configuration
from resources.judges.errors import retry_after
from resources.user_code import bearer_headers

MAX_BYTES = 2**20


class Endpoint:
    def __init__(self, settings: Configuration) -> None:
        self.settings, self.concurrency = settings, settings.concurrency or 4
        self._headers = bearer_headers(settings.token_env)
        self._client: aiohttp.ClientSession | None = None

    async def attempt(self, request: Json) -> Attempt:
        if self._client is None:
            timeout = aiohttp.ClientTimeout(total=self.settings.timeout_seconds)
            self._client = aiohttp.ClientSession(
                headers=self._headers, timeout=timeout, connector=aiohttp.TCPConnector(limit=0)
            )
        try:
            async with self._client.post(str(self.settings.url), json=request, allow_redirects=False) as response:
                return await _read(response)
        except aiohttp.ClientConnectorError as error:
            return Attempt(Status.UNREACHABLE, error=f"{error}. Start the endpoint, or mend `url`.")
        except TimeoutError:
            return Attempt(Status.TIMED_OUT, error=f"No answer within {self.settings.timeout_seconds:g} seconds.")
        except aiohttp.ClientError as error:  # Its text may repeat the address.
            return Attempt(Status.ERROR, error=f"No answer: {type(error).__name__}")

    async def close(self) -> None:
        if self._client:
            await self._client.close()


async def _read(response: aiohttp.ClientResponse) -> Attempt:
    status, wait = response.status, retry_after(response.headers)
    if status in (401, 403, 404, 405) or 300 <= status < 400:
        return Attempt(Status.BLOCKED, error=f"HTTP {status}. Check `url` and `token_env`.")
    if status == 429:
        return Attempt(Status.UNREACHABLE, error="HTTP 429. Lower `concurrency`.", retry_after=wait)
    if status >= 400:
        return Attempt(Status.ERROR, error=f"HTTP {status}", retry_after=wait or 0)
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_BYTES:
            return Attempt(Status.INVALID, error="The output is larger than 1 MB.")
    return answered_in_json(body.decode("utf-8-sig", errors="replace") or "null")
