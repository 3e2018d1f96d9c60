"""What has been pulled from each Postgres source."""

from datetime import datetime

from warehouse.connection import Connection, Row, rows, value

Checksums = dict[int, str]  # By slice.


def last_sweep(connection: Connection, source: str) -> Row | None:
    return next(iter(rows(connection, "select * from baremo_raw.source_sweeps where source = %s", [source])), None)


def note_sweep(connection: Connection, source: str, settings_digest: str, now: datetime) -> None:
    connection.execute(
        """
        insert into baremo_raw.source_sweeps values (%s, %s, %s)
        on conflict (source) do update set settings_digest = excluded.settings_digest, swept_at = excluded.swept_at
        """,
        [source, settings_digest, now],
    )


def recent_start(connection: Connection, source: str, count: int, newest: int) -> int | None:
    """The first of the last few slices, up to `newest`, that had rows. None while there are not that many."""
    query = """
        select slice from baremo_raw.source_slices where source = %s and slice <= %s
        order by slice desc offset %s - 1 limit 1
    """
    start: int | None = value(connection, query, [source, newest, count])
    return start


def checksums(connection: Connection, source: str, start: int | None) -> Checksums:
    query = "select slice, checksum from baremo_raw.source_slices where source = %s and slice >= coalesce(%s, slice)"
    return dict(connection.execute(query, [source, start]).fetchall())


def write_checksums(connection: Connection, source: str, pulled: Checksums) -> None:
    connection.execute(
        """
        insert into baremo_raw.source_slices select %s, * from unnest(%s::bigint[], %s::text[])
        on conflict (source, slice) do update set checksum = excluded.checksum
        """,
        [source, list(pulled), list(pulled.values())],
    )
