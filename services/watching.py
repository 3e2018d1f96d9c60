"""Tells the team, once each, of a fall in results, a spent budget and a backlog that has grown old."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from baremo.addresses import app_address
from baremo.alerts import ALL_CHECKS, Alert, backlog_alert, budget_alert, regression_alert
from baremo.text import digest
from services.session import Session
from warehouse import ledger, outbox, transcripts, watch
from warehouse.queue import Lane

NEWS_DAYS = 7
EXAMPLES = 3


class Concern(NamedTuple):
    topics: list[str]  # Its own, and then those that would have told the same news.
    alert: Alert


def untold(session: Session) -> Iterator[tuple[Lane, Concern, list[str]]]:
    """Each concern, with the destinations that have not heard of it."""
    catalog = session.catalog()
    for key, versions in catalog.versions.items():
        lane, destinations = Lane(*key), [digest(each) for each in catalog.settings.destinations_for(*key)]
        if destinations:
            today = session.clock.now().astimezone(catalog.zones[lane.workspace]).date()
            for find in (_falls, _spent_budget, _old_backlog):
                for concern in find(session, lane, today, versions[-1].settings.language):
                    if unaware := outbox.yet_to_hear(session.connection, concern.topics, destinations):
                        yield lane, concern, unaware


def queue_alerts(session: Session) -> int:
    queued = 0
    for lane, concern, destinations in untold(session):
        outbox.add(session.connection, lane, concern.topics[0], destinations, concern.alert, None, session.clock.now())
        queued += 1
    return queued


def _falls(session: Session, lane: Lane, today: date, language: str) -> Iterator[Concern]:
    # Today is not over, and looking at it again and again would raise the false alerts.
    week = timedelta(days=NEWS_DAYS)
    falls = watch.falls(session.connection, lane, today - 2 * week, today - timedelta(days=1))
    checks_fell = [fall["detected_on"] for fall in falls if fall["grader"] == "quality" and fall["item"] != ALL_CHECKS]
    for fall in falls:
        if fall["detected_on"] < today - week:
            continue
        # One check's fall has told this already, even if that one is no longer news.
        is_overall = (fall["grader"], fall["item"]) == ("quality", ALL_CHECKS)
        if is_overall and any(abs(day - fall["detected_on"]) < week for day in checks_fell):
            continue
        # Late grades can move the day on which the same fall is found.
        series = digest(*lane, fall["grader"], fall["item"], fall["item_revision"])
        shifts = sorted(range(1 - NEWS_DAYS, NEWS_DAYS), key=abs)
        topics = [f"fall:{series}:{fall['detected_on'] + timedelta(days=shift)}" for shift in shifts]
        examples = transcripts.read_conversations(
            session.connection, watch.examples(session.connection, fall, EXAMPLES)
        )
        yield Concern(
            topics,
            regression_alert(fall, list(examples.values()), language, app_address(session.project.settings.app_url)),
        )


def _spent_budget(session: Session, lane: Lane, today: date, language: str) -> Iterator[Concern]:
    now = session.clock.now()
    funds = ledger.read_funds(session.connection, lane.workspace, now)
    # A budget of 0 is someone's choice, and no news.
    if funds.covers(0) and watch.is_out_of_budget(session.connection, lane, now):
        usd, period = funds.daily, str(today)
        if funds.monthly is not None and funds.monthly - funds.spent_this_month <= funds.daily - funds.spent_today:
            usd, period = funds.monthly, f"{today:%Y-%m}"
        alert = budget_alert(lane.workspace, period != str(today), usd, language)
        yield Concern([f"budget:{lane.workspace}:{period}:{usd}"], alert)


def _old_backlog(session: Session, lane: Lane, today: date, language: str) -> Iterator[Concern]:
    now, waits = session.clock.now(), session.project.settings.waits
    before = now - timedelta(hours=waits.backlog_alert_hours)
    if late := watch.overdue(session.connection, lane, before, waits.conversation_end):
        hours = (now - late["since"]) / timedelta(hours=1)
        alert = backlog_alert("/".join(lane), late["count"], hours, late["reason"], language)
        yield Concern([f"backlog:{digest(*lane)}:{today}"], alert)
