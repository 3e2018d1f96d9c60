"""Serves the app from a thread, for as long as its caller wants."""

import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psycopg
import uvicorn

from baremo.clock import Clock
from baremo.errors import UserError
from services import access
from web.app import create_app
from web.site import Site


class Served(NamedTuple):
    url: str
    token: str  # An administrator's in every workspace, until the server stops.
    site: Site

    @property
    def link(self) -> str:
        return f"{self.url}/sign-in?token={self.token}"


@contextmanager
def serving(folder: Path, host: str, port: int, clock: Clock | None = None) -> Iterator[Served]:
    with _listen(host, port) as listener, closing(Site(folder, clock or Clock())) as site:
        # No access log, since the address of a sign-in link holds its token.
        config = uvicorn.Config(
            create_app(site), log_config=None, access_log=False, server_header=False, timeout_graceful_shutdown=10
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), name="web")
        with site.session() as session:
            token = access.create_link_token(session)
        name = "127.0.0.1" if host == "0.0.0.0" else "[::1]" if host == "::" else f"[{host}]" if ":" in host else host
        url = f"http://{name}:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield Served(url, token, site)
        finally:
            server.should_exit = True
            thread.join()
            with suppress(psycopg.OperationalError), site.session() as session:  # Else it expires by itself.
                access.withdraw_link_token(session, token)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise UserError(f"The app cannot listen on {host}:{port}. {error.strerror}. Choose another port.") from None
