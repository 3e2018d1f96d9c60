"""A pool of connections, for a process that serves many requests."""

from typing import Any

import psycopg
from psycopg_pool import ConnectionPool

from warehouse.connection import Connection, connect

Pool = ConnectionPool[Any]


class _Opener(psycopg.Connection[Any]):
    """Has the pool open each connection as the rest of Baremo does."""

    @classmethod
    def connect(cls, conninfo: str = "", **_: Any) -> Connection:  # type: ignore[override]
        return connect(conninfo)


def open_pool(url: str, size: int) -> Pool:
    check = ConnectionPool.check_connection  # So that a restart of Postgres costs no request.
    return ConnectionPool(url, connection_class=_Opener, min_size=1, max_size=size, timeout=10, check=check, open=True)
