"""Notifications waiting to be sent."""

from datetime import datetime

from baremo.alerts import Alert
from warehouse.connection import Connection, Row, column, rows, value
from warehouse.queue import Lane


def add(
    connection: Connection,
    lane: Lane,
    topic: str,
    destinations: list[str],
    alert: Alert,
    conversation_key: int | None,
    now: datetime,
) -> None:
    connection.execute(
        """
        insert into baremo_grading.notifications
            (workspace, agent, topic, destination, title, body, conversation_key, created_at, due_at)
        select %s, %s, %s, unnest(%s::text[]), %s, %s, %s, %s, %s
        on conflict do nothing
        """,
        [*lane, topic, destinations, *alert, conversation_key, now, now],
    )


def has_topic(connection: Connection, topic: str) -> bool:
    return bool(value(connection, "select 1 from baremo_grading.notifications where topic = %s", [topic]))


def yet_to_hear(connection: Connection, topics: list[str], destinations: list[str]) -> list[str]:
    """The destinations that have been sent, or are owed, none of these topics."""
    query = "select destination from baremo_grading.notifications where topic = any(%s)"
    told = column(connection, query, [topics])
    return [destination for destination in destinations if destination not in told]


def lock_next_due(connection: Connection, now: datetime) -> Row | None:
    query = """
        select * from baremo_grading.notifications where due_at <= %s
        order by due_at, notification_id limit 1 for update skip locked
    """
    return next(iter(rows(connection, query, [now])), None)


def any_due(connection: Connection, now: datetime) -> bool:
    return bool(value(connection, "select 1 from baremo_grading.notifications where due_at <= %s limit 1", [now]))


def mark_sent(connection: Connection, notification_id: int, now: datetime) -> None:
    connection.execute(
        """
        update baremo_grading.notifications set sent_at = %s, due_at = null, body = null, error = null
        where notification_id = %s
        """,
        [now, notification_id],
    )


def postpone(connection: Connection, notification_id: int, error: str, until: datetime) -> None:
    connection.execute(
        """
        update baremo_grading.notifications set due_at = %s, attempts = attempts + 1, error = %s
        where notification_id = %s
        """,
        [until, error, notification_id],
    )


def lock_unsent_alerts(connection: Connection) -> list[tuple[int, str]]:
    """The id and body of each that belongs to no one conversation."""
    query = """
        select notification_id, body from baremo_grading.notifications
        where due_at is not null and conversation_key is null for update
    """
    return connection.execute(query).fetchall()


def reword(connection: Connection, notification_id: int, body: str) -> None:
    query = "update baremo_grading.notifications set body = %s where notification_id = %s"
    connection.execute(query, [body, notification_id])


def remove(connection: Connection, notification_id: int) -> None:
    connection.execute("delete from baremo_grading.notifications where notification_id = %s", [notification_id])


def make_all_due(connection: Connection, now: datetime) -> None:
    connection.execute("update baremo_grading.notifications set due_at = %s where due_at > %s", [now, now])


def undelivered(connection: Connection) -> list[Row]:
    query = "select error, count(*) as count from baremo_grading.notifications where due_at is not null group by 1"
    return rows(connection, query)


def offer_handoff_once(connection: Connection, conversation_key: int, message_id: str) -> bool:
    """True for the first message of a conversation that asks, however often it does."""
    connection.execute(
        "insert into baremo_grading.handoff_offers values (%s, %s) on conflict do nothing",
        [conversation_key, message_id],
    )
    query = "select message_id = %s from baremo_grading.handoff_offers where conversation_key = %s"
    return bool(value(connection, query, [message_id, conversation_key]))
