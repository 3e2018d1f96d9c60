"""Notifications, through an outbox: a destination that is down delays one, and does not lose it."""

from datetime import datetime, timedelta
from typing import NamedTuple

from baremo.addresses import app_address
from baremo.alerts import Alert, frustration_alert
from baremo.errors import Unavailable, UserError
from baremo.masking import Masker
from baremo.text import digest
from baremo.transcript import Conversation
from baremo.versions import Catalog
from resources import notifier
from services.session import Session
from warehouse import outbox
from warehouse.connection import Connection
from warehouse.grades import Grade
from warehouse.queue import Lane

LONGEST_WAIT = timedelta(hours=1)


class Delivery(NamedTuple):
    sent: int
    errors: list[str]


def queue_frustration_alerts(
    connection: Connection, catalog: Catalog, graded: list[tuple[Conversation, Grade]], now: datetime
) -> None:
    for conversation, grade in graded:
        lane, topic = Lane(conversation.workspace, conversation.agent), f"frustration:{conversation.key}"
        turn = conversation.turn_of(grade.part)
        if grade.result["is_frustrated"] and turn and not outbox.has_topic(connection, topic):
            address = app_address(catalog.settings.app_url)
            version = catalog.versions[lane][-1]
            language, mask = version.settings.language, Masker(catalog.settings.mask, conversation.turns, version)
            alert = frustration_alert(conversation, turn.message.text, grade.result["signs"], language, mask, address)
            destinations = [digest(each) for each in catalog.settings.destinations_for(*lane)]
            outbox.add(connection, lane, topic, destinations, alert, conversation.key, now)


def deliver_due(session: Session) -> Delivery:
    """A crash between sending and recording sends one again, which is better than not at all."""
    connection, started = session.connection, session.clock.now()
    sent = 0
    down: dict[str, str] = {}  # Tried once in a run, since each try may wait out a timeout.
    while True:
        with connection.transaction():
            row = outbox.lock_next_due(connection, started)
            if row is None:
                return Delivery(sent, sorted(set(down.values())))
            lane, alert = Lane(row["workspace"], row["agent"]), Alert(row["title"], row["body"])
            destinations = {digest(each): each for each in session.project.settings.destinations_for(*lane)}
            if row["destination"] not in destinations:
                # Its URL was mended or removed. It goes to whichever destinations have not had it.
                outbox.add(connection, lane, row["topic"], list(destinations), alert, row["conversation_key"], started)
                outbox.remove(connection, row["notification_id"])
                continue
            if row["destination"] not in down:
                try:
                    notifier.send(destinations[row["destination"]], alert, session.project.folder)
                except (UserError, Unavailable) as error:
                    down[row["destination"]] = str(error)
                else:
                    outbox.mark_sent(connection, row["notification_id"], session.clock.now())
                    sent += 1
                    continue
            wait = min(timedelta(seconds=30) * 2 ** min(row["attempts"], 10), LONGEST_WAIT)
            outbox.postpone(connection, row["notification_id"], down[row["destination"]], session.clock.now() + wait)
