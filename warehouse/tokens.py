"""Access tokens and signed-in browsers, both known only by a digest."""

from datetime import datetime

from baremo.access import Grant
from warehouse.connection import Connection, Row, rows, value


def add(connection: Connection, digest: str, grant: Grant, now: datetime, expires_at: datetime | None) -> int:
    query = """
        insert into baremo_grading.tokens (digest, workspace, role, name, created_at, expires_at)
        values (%s, %s, %s, %s, %s, %s) returning token_id
    """
    return int(value(connection, query, [digest, *grant, now, expires_at]))


def grants(connection: Connection, digest: str | None, now: datetime) -> dict[str, Grant]:
    query = """
        select workspace, role, name from baremo_grading.tokens
        where digest = %s and revoked_at is null and coalesce(expires_at, 'infinity') > %s order by token_id
    """
    return {row[0]: Grant(*row) for row in connection.execute(query, [digest, now])}


def listed(connection: Connection, workspace: str | None) -> list[Row]:
    query = "select * from baremo_grading.tokens where workspace = coalesce(%s, workspace) order by token_id"
    return rows(connection, query, [workspace])


def revoke(connection: Connection, token_id: int, now: datetime) -> bool:
    query = """
        update baremo_grading.tokens set revoked_at = coalesce(revoked_at, %s)
        where digest = (select digest from baremo_grading.tokens where token_id = %s)
    """
    return connection.execute(query, [now, token_id]).rowcount > 0


def remove(connection: Connection, digest: str) -> None:
    connection.execute("delete from baremo_grading.tokens where digest = %s", [digest])


def add_sign_in(connection: Connection, digest: str, token_digest: str, now: datetime, expires_at: datetime) -> None:
    connection.execute("delete from baremo_grading.sign_ins where expires_at <= %s", [now])
    connection.execute("insert into baremo_grading.sign_ins values (%s, %s, %s)", [digest, token_digest, expires_at])


def token_of_sign_in(connection: Connection, digest: str, now: datetime) -> str | None:
    query = "select token_digest from baremo_grading.sign_ins where digest = %s and expires_at > %s"
    found: str | None = value(connection, query, [digest, now])
    return found


def remove_sign_in(connection: Connection, digest: str) -> None:
    connection.execute("delete from baremo_grading.sign_ins where digest = %s", [digest])
