"""Fetches a link, within limits, and never from a private network unless the project allows it."""

import asyncio
import ipaddress
import socket
from collections.abc import Collection
from typing import NamedTuple

import aiohttp
from aiohttp.abc import ResolveResult
from yarl import URL

from baremo.errors import UserError

MAX_BYTES = 10 * 2**20
MAX_SECONDS = 20.0
MAX_REDIRECTS = 5
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Download(NamedTuple):
    content: bytes
    content_type: str
    charset: str | None


class _Refused(Exception):
    pass


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):  # These forms carry an IPv4 address inside.
        ip = ip.ipv4_mapped or ip.sixtofour or (ipaddress.ip_address(ip.packed[-4:]) if ip in _NAT64 else ip)
    return ip.is_global and not ip.is_multicast


class _PublicResolver(aiohttp.ThreadedResolver):
    """Checks the very addresses that will be dialled, so that a name cannot change in between."""

    def __init__(self, allowed_hosts: Collection[str]) -> None:
        super().__init__()
        self.allowed = {host.lower() for host in allowed_hosts}

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await super().resolve(host, port, family)
        if host.lower() not in self.allowed and not all(is_public(result["host"]) for result in found):
            raise _Refused(f"{host} is on a private network; to allow it, add it to `allowed_hosts` in baremo.yaml")
        return found


def fetch(url: str, allowed_hosts: Collection[str], max_seconds: float = MAX_SECONDS) -> Download:
    try:
        return asyncio.run(asyncio.wait_for(_fetch(URL(url), allowed_hosts), max_seconds))
    except TimeoutError:
        cause = f"it took more than {max_seconds:g} seconds"
    except (_Refused, aiohttp.ClientError, OSError, ValueError) as error:
        cause = str(error)
    raise UserError(f"cannot fetch {url}: {cause}")


async def _fetch(url: URL, allowed_hosts: Collection[str]) -> Download:
    resolver = _PublicResolver(allowed_hosts)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(resolver=resolver)) as session:
        for _ in range(MAX_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.raw_host:
                raise _Refused("it leads to an address that is not http or https")
            # The connector does not ask the resolver about a literal address.
            await resolver.resolve(url.raw_host, url.port or 0, socket.AF_UNSPEC)
            async with session.get(url, allow_redirects=False) as response:
                if response.status in (301, 302, 303, 307, 308) and "Location" in response.headers:
                    url = url.join(URL(response.headers["Location"]))
                    continue
                if response.status != 200:
                    raise _Refused(f"the server answered {response.status}; check that the link is public")
                content = bytearray()
                async for chunk in response.content.iter_chunked(2**16):
                    content += chunk
                    if len(content) > MAX_BYTES:
                        raise _Refused("it is larger than 10 MB; link to a shorter document")
                return Download(bytes(content), response.content_type, response.charset)
    raise _Refused(f"it redirects more than {MAX_REDIRECTS} times")
