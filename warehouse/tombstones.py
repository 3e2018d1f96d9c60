"""What has been erased, known by digest, so that no load brings it back."""

from collections import defaultdict
from collections.abc import Collection

from baremo.erasure import Tombstone
from warehouse.connection import Connection, value


def add(connection: Connection, tombstones: Collection[Tombstone]) -> None:
    query = """
        insert into baremo_raw.tombstones
        select * from unnest(%(digests)s::text[], %(since)s::timestamptz[], %(until)s::timestamptz[])
        except select * from baremo_raw.tombstones where digest = any(%(digests)s)
    """
    if tombstones:
        columns = map(list, zip(*tombstones, strict=True))
        connection.execute(query, dict(zip(("digests", "since", "until"), columns, strict=True)))


def any_exist(connection: Connection) -> bool:
    return bool(value(connection, "select 1 from baremo_raw.tombstones limit 1"))


def find(connection: Connection, digests: Collection[str]) -> dict[str, list[Tombstone]]:
    found = defaultdict(list)
    for row in connection.execute("select * from baremo_raw.tombstones where digest = any(%s)", [list(digests)]):
        found[row[0]].append(Tombstone(*row))
    return found
