"""Puts a call to a model through the budget and into the ledger."""

from datetime import datetime
from itertools import count

from msgspec.structs import replace

from baremo.calls import Outcome, Reply, Request
from resources.judges.judge import Judge
from resources.judges.profile import Profile
from services.session import Session
from warehouse import ledger
from warehouse.ledger import Call
from warehouse.queue import Lane, free_dead_workers

_tickets = count(1)


def open_call(worker: int, lane: Lane, purpose: str, profile: Profile, most_usd: float, now: datetime) -> Call:
    settings = profile.settings
    return Call(worker, next(_tickets), *lane, purpose, settings.provider, settings.model, now, most_usd)


def close_call(call: Call, reply: Reply, profile: Profile) -> Call:
    if reply.outcome in (Outcome.UNSENT, Outcome.NOT_RECORDED):
        return call
    error = None if reply.outcome is Outcome.ANSWERED else reply.text
    call = replace(call, outcome=reply.outcome, seconds=reply.seconds, error=error)
    if reply.usage is None:
        return call if call.reserved_usd else replace(call, cost_usd=0)
    price = profile.batch_price if call.batch_call else profile.price
    return replace(call, **reply.usage._asdict(), cost_usd=price.cost(reply.usage))


async def ask_within_budget(
    session: Session,
    worker: int,
    lane: Lane,
    purpose: str,
    judge: Judge,
    request: Request,
    conversation_key: int | None = None,
) -> tuple[Reply, Call] | None:
    """One call outside the work queue, reserved and entered like any other. None if out of budget."""
    connection, profile = session.connection, judge.profile
    cost = profile.price.ceiling(request.most_usage)
    while True:
        now = session.clock.now()
        with connection.transaction():
            ledger.lock_budgets(connection)
            funds = ledger.read_funds(connection, lane.workspace, now)
            if not funds.covers(cost):
                return None
            if funds.can_reserve(cost):
                call = replace(open_call(worker, lane, purpose, profile, cost, now), conversation_key=conversation_key)
                ledger.reserve(connection, [call])
                break
        free_dead_workers(connection)
        await session.clock.sleep(0.1)
    reply = await judge.ask(request)
    call = close_call(call, reply, profile)
    with connection.transaction():
        ledger.lock_budgets(connection)
        ledger.settle(connection, [call])
    return reply, call
