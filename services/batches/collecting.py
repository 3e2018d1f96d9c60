"""Follows batches at the provider, stores their replies and costs, and deletes the provider's copies."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta

from baremo import caching
from baremo.batching import judge_of, next_check
from baremo.calls import TROUBLE, Outcome, Reply
from baremo.errors import UserError
from baremo.graders import GRADERS
from resources.judges.batch_api import BatchTrouble, Results, batch_api, call_id, download
from resources.judges.errors import LOST
from resources.judges.profile import Profile, profile_of
from services.metering import close_call, open_call
from services.session import Session
from warehouse import batches, ledger, queue
from warehouse.batches import Batch
from warehouse.connection import Lock, holding, is_held
from warehouse.ledger import Call
from warehouse.queue import Lane

# A submission whose sender died may still be on its way, so its absence proves nothing until then.
ARRIVES_WITHIN = timedelta(minutes=10)
# A key for another account also gets "not found", so there is time to put the right one back.
MISSING_FOR = timedelta(days=3)
# Neither provider keeps results for longer.
KEPT_FOR = timedelta(days=30)
# A sensor's tick has a minute.
_LOOK_FOR = timedelta(seconds=20)


def any_to_collect(session: Session) -> bool:
    """For the sensor, which asks the provider itself so that no run starts only to find a batch still out."""
    connection, graders, started = session.connection, list(GRADERS), session.clock.now()
    if batches.any_replies(connection, graders):
        return True
    if not batches.unattended(connection, graders, started) or is_held(connection, Lock.BATCHES):
        return False
    with holding(connection, Lock.BATCHES):
        for batch in batches.unattended(connection, graders, started):
            if session.clock.now() - started < _LOOK_FOR:
                _follow(session, batch)
            if batch.state == "ended":
                return True
    return batches.any_replies(connection, graders)


def collect_due(session: Session, graders: list[str]) -> tuple[list[Call], list[str]]:
    """Take each batch as far as it can go. Returns the calls that entered the ledger, and what went wrong."""
    connection, calls, errors = session.connection, [], []
    if not batches.unattended(connection, graders, session.clock.now()):
        return [], []
    with holding(connection, Lock.BATCHES):
        for batch in batches.unattended(connection, graders, session.clock.now()):
            _follow(session, batch)
            if batch.state == "ended":
                with _noting_trouble(session, batch):
                    calls += _store(session, batch, download(_profile(session, batch), str(batch.remote_id)))
                if batch.collected_at:
                    delete_copies(session, batch)
            if batch.error and batch.state != "closed":
                errors.append(batch.error)
    return calls, errors


def cancel_unwanted(session: Session) -> list[Batch]:
    """Stop at once the batches whose work has all been switched off. Returns them."""
    connection = session.connection
    with holding(connection, Lock.BATCHES):
        out = [each for each in batches.unattended(connection, list(GRADERS)) if each.state in ("sending", "sent")]
        unwanted = [batch for batch in out if not batches.any_awaited(connection, batch.token)]
        for batch in unwanted:
            _follow(session, batch)
    return unwanted


def give_back(session: Session, batch: Batch, reply: Reply) -> None:
    """For a batch that the provider never ran. Its work gets this reply, and nothing enters the ledger."""
    _settle(session, batch, dict.fromkeys(range(len(batch.ceilings)), reply), [])


def delete_copies(session: Session, batch: Batch) -> None:
    cause = batch.error
    with _noting_trouble(session, batch):
        try:
            with batch_api(_profile(session, batch)) as api:
                api.delete(batch.token, batch.remote_id)
        except BatchTrouble as trouble:
            if trouble.status not in (404, 405, 501):  # Otherwise there is nothing there.
                raise
        batch.state, batch.error = "closed", cause
        batches.save(session.connection, batch)


def _follow(session: Session, batch: Batch) -> None:
    """Every step but the download."""
    if batch.state == "open":
        give_back(session, batch, Reply(Outcome.UNSENT))
    with _noting_trouble(session, batch):
        if batch.state == "sending":
            _reconcile(session, batch)
        if batch.state == "sent":
            _look(session, batch)
    if batch.state == "collected":
        batch.error = None
        delete_copies(session, batch)


def _reconcile(session: Session, batch: Batch) -> None:
    """Its sender never learned whether the provider took it. Sending it again could pay for it twice."""
    assert batch.sent_at and batch.size
    now = session.clock.now()
    with batch_api(_profile(session, batch)) as api:
        found = api.find(batch.token, batch.size, batch.sent_at, batches.remote_ids(session.connection))
    batch.error = batch.missing_since = None
    if found.remote_id:
        batch.state, batch.remote_id = "sent", found.remote_id
    elif found.is_certain and now - batch.sent_at >= ARRIVES_WITHIN:
        give_back(session, batch, Reply(Outcome.UNSENT))
    batch.check_at = next_check(batch.opened_at, now)
    batches.save(session.connection, batch)


def _look(session: Session, batch: Batch) -> None:
    now = session.clock.now()
    with batch_api(_profile(session, batch)) as api:
        if not batches.any_awaited(session.connection, batch.token):
            api.cancel(str(batch.remote_id))  # What it has already answered is billed, and is still collected.
        has_ended = api.has_ended(str(batch.remote_id))
    batch.state, batch.error, batch.missing_since = "ended" if has_ended else "sent", None, None
    batch.check_at = now if has_ended else next_check(batch.opened_at, now)
    batches.save(session.connection, batch)


def _store(session: Session, batch: Batch, results: Results) -> list[Call]:
    profile, connection, missing = _profile(session, batch, need_key=False), session.connection, results.missing
    if results.is_refused and not results.replies:
        is_alone = results.is_over_quota and not batches.shared_the_queue(connection, batch)
        batch.is_oversize, batch.error = is_alone and batch.size != 1, missing.text
        give_back(session, batch, Reply(Outcome.UNSENT) if batch.is_oversize else missing)
        return []
    keys, lane = batches.conversations_in(connection, batch.token), Lane(batch.workspace, batch.agent)
    replies, calls = {}, []
    # An erased conversation's call is still paid for. One that was erased before the batch left was never sent.
    all_were_sent = batch.size == len(batch.ceilings)
    for position, most_usd in enumerate(batch.ceilings):
        name = call_id(batch.token, position)
        if name in results.replies or position in keys or all_were_sent:
            replies[position] = results.replies.get(name, missing)
            call = open_call(0, lane, batch.grader, profile, most_usd, batch.opened_at)
            call.conversation_key, call.is_history, call.batch_call = keys.get(position), batch.is_history, name
            call = close_call(call, replies[position], profile)
            call.seconds, call.error = None, call.error if position in keys else None
            calls.append(call)
    batch.error = None
    batch.cache_saving_usd = caching.saving(profile.batch_price, (r.usage for r in replies.values() if r.usage))
    _settle(session, batch, replies, calls)
    return calls


def _settle(session: Session, batch: Batch, replies: Mapping[int, Reply], calls: list[Call]) -> None:
    connection, now = session.connection, session.clock.now()
    batch.state, batch.worker, batch.collected_at, batch.check_at = "collected", None, now, now
    any_succeeded = any(reply.outcome not in (*TROUBLE, Outcome.EXPIRED) for reply in replies.values())
    with connection.transaction():
        batches.add_replies(connection, batch, replies, any_succeeded)
        ledger.lock_budgets(connection)
        ledger.settle(connection, calls)
        batches.save(connection, batch)
        queue.wake_after_batch(connection, batch.workspace, now)


@contextmanager
def _noting_trouble(session: Session, batch: Batch) -> Iterator[None]:
    """The batch keeps its state and is tried again, until there can be nothing left to fetch."""
    try:
        yield
    except (BatchTrouble, UserError) as trouble:
        now, is_missing = session.clock.now(), isinstance(trouble, BatchTrouble) and trouble.status == 404
        # Counted from the first miss, since nobody may have asked for days.
        batch.missing_since = (batch.missing_since or now) if is_missing else None
        if now - batch.opened_at < KEPT_FOR and now - (batch.missing_since or now) < MISSING_FOR:
            batch.error, batch.check_at = str(trouble), next_check(batch.opened_at, now)
        elif batch.collected_at:
            batch.state, batch.error = "closed", str(trouble)
        else:
            _store(session, batch, Results({}, LOST))
        batches.save(session.connection, batch)


def _profile(session: Session, batch: Batch, need_key: bool = True) -> Profile:
    return profile_of(judge_of(batch.judge, session.project.settings), need_key)
