"""Hands due work to workers, one worker at a time. A worker never waits for a row's lock."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from baremo.work import Priority, Work
from warehouse import ledger
from warehouse.connection import Connection, Lock, column, holders, holding, value
from warehouse.work import COLUMNS, WAITING, select_work, unlocked, update_work

_FREE = "(claimed_by is null or claimed_by in (select worker from baremo_grading.dead_workers))"
_DUE = f"status = 'waiting' and due_at <= %(now)s and {_FREE}"
_OF_LANE = "workspace = %(workspace)s and agent = %(agent)s"
_LIVE = f"priority = {Priority.LIVE}"
_BACKLOG = f"priority > {Priority.LIVE}"
_LIVE_ORDER = "due_at"
_BACKLOG_ORDER = "priority, last_message_at desc"
_DEAD_WORKERS = f"select worker from baremo_grading.workers where worker not in ({holders(Lock.WORKER)})"


class Lane(NamedTuple):
    """One agent's queue. Its work shares a judge and a budget."""

    workspace: str
    agent: str


@contextmanager
def enlisted(connection: Connection) -> Iterator[int]:
    """Be a worker for as long as this connection lives."""
    worker = int(value(connection, "select nextval('baremo_grading.worker_ids')"))
    with holding(connection, Lock.WORKER, worker):
        connection.execute("insert into baremo_grading.workers values (%s)", [worker])
        yield worker
        # After an error the row stays, and the next worker clears up as it would after a crash.
        connection.execute("delete from baremo_grading.workers where worker = %s", [worker])


def free_dead_workers(connection: Connection) -> bool:
    """Void their claims and write off their reservations. Returns whether there were any."""
    query = f"""
        with dead as (delete from baremo_grading.workers where worker in ({_DEAD_WORKERS}) returning worker)
        insert into baremo_grading.dead_workers select worker from dead returning worker
    """
    with connection.transaction():
        if dead := column(connection, query):
            ledger.write_off(connection, dead)
    return bool(dead)


def any_dead_worker(connection: Connection) -> bool:
    return bool(column(connection, _DEAD_WORKERS))


def due_lanes(
    connection: Connection, now: datetime, graders: list[str], heed_holds: bool = False
) -> list[tuple[Lane, bool]]:
    """Each lane with work to claim, and whether it is live work. A lane with both comes twice, live first."""
    probe = f"""
        select lane.workspace, lane.agent, {{is_live}} from lanes as lane, lateral (
            select from baremo_grading.work
            where workspace = lane.workspace and agent = lane.agent and grader = any(%(graders)s) and {_DUE}
              and {{condition}}
            order by {{order}} limit 1
        ) as found
    """
    # Live work that falls due during a hold still needs a run, to be given the hold's reason.
    live = probe.format(is_live="true", condition=f"{_LIVE} and due_at > lane.held_since", order=_LIVE_ORDER)
    backlog = probe.format(
        is_live="false", condition=f"{_BACKLOG} and lane.held_since = '-infinity'", order=_BACKLOG_ORDER
    )
    # A live check is never in the backlog, and to look for one there would read all of it.
    probes = live if graders == ["frustration"] else f"{live} union all {backlog}"
    query = f"""
        with lanes as (
            select v.workspace, v.agent, coalesce(holds.since, '-infinity') as held_since
            from baremo_grading.agent_versions as v
            left join baremo_grading.holds on %(heed_holds)s and until > %(now)s
                and (holds.workspace, holds.agent) = (v.workspace, v.agent)
            where v.version = 1
        )
        {probes}
    """
    found = connection.execute(query, {"now": now, "graders": graders, "heed_holds": heed_holds})
    return [(Lane(workspace, agent), is_live) for workspace, agent, is_live in found]


def more_due_than(connection: Connection, lane: Lane, is_live: bool, now: datetime, count: int) -> bool:
    tier, order = (_LIVE, _LIVE_ORDER) if is_live else (_BACKLOG, _BACKLOG_ORDER)
    query = f"""
        select 1 from baremo_grading.work where {_OF_LANE} and {tier} and {_DUE}
        order by {order} offset %(count)s limit 1
    """
    return bool(value(connection, query, lane._asdict() | {"now": now, "count": count}))


def first_due(connection: Connection, lane: Lane, grader: str) -> datetime | None:
    """Of a backlog, this looks only at what would be claimed next."""
    waiting = f"select grader, due_at from baremo_grading.work where {_OF_LANE} and status = 'waiting'"
    query = f"""
        select min(due_at) from (
            ({waiting} and {_LIVE} and grader = %(grader)s order by {_LIVE_ORDER} limit 1)
            union all ({waiting} and {_BACKLOG} order by {_BACKLOG_ORDER} limit 1000)
        ) as next where grader = %(grader)s
    """
    due_at: datetime | None = value(connection, query, lane._asdict() | {"grader": grader})
    return due_at


def count_due(connection: Connection, now: datetime, graders: list[str]) -> int:
    query = f"select count(*) from baremo_grading.work where {WAITING} and {_DUE} and grader = any(%(graders)s)"
    return int(value(connection, query, {"now": now, "graders": graders}))


def claim(
    connection: Connection,
    worker: int,
    lane: Lane,
    is_live: bool,
    graders: list[str],
    now: datetime,
    limit: int,
) -> list[Work]:
    """Live work in the order it fell due. Backfills and then history, newest first."""
    tier, order = (_LIVE, _LIVE_ORDER) if is_live else (_BACKLOG, _BACKLOG_ORDER)
    query = f"""
        with claimed as (
            update baremo_grading.work set claimed_by = %(worker)s where id = any(array(
                select id from baremo_grading.work
                where {_OF_LANE} and {tier} and {_DUE} and grader = any(%(graders)s)
                order by {order} limit %(limit)s for no key update skip locked
            ))
            returning {COLUMNS}
        )
        select * from claimed order by {order}
    """
    parameters = lane._asdict() | {"worker": worker, "graders": graders, "now": now, "limit": limit}
    return [Work(*row) for row in connection.execute(query, parameters, binary=True).fetchall()]


def claim_one(connection: Connection, worker: int, work_id: int) -> list[Work]:
    """For someone who is waiting on the answer: whether or not it is due, unless another worker has it."""
    free = unlocked(f"id = %(id)s and status = 'waiting' and {_FREE}")
    query = f"update baremo_grading.work set claimed_by = %(worker)s where {free} returning {COLUMNS}"
    return [Work(*row) for row in connection.execute(query, {"worker": worker, "id": work_id})]


def lost_claims(connection: Connection, worker: int, ids: list[int | None]) -> set[int | None]:
    query = "select id from baremo_grading.work where id = any(%s::bigint[]) and claimed_by = %s"
    return set(ids).difference(column(connection, query, [ids, worker])) if ids else set()


def claim_replied(connection: Connection, worker: int, graders: list[str], limit: int) -> list[Work]:
    """Work whose reply has come back from a batch. It has been paid for, so it is claimed whatever its status."""
    free = unlocked(
        "id in (select work_id from baremo_grading.batch_replies where grader = any(%(graders)s) "
        f"order by work_id limit %(limit)s) and {_FREE}"
    )
    query = f"update baremo_grading.work set claimed_by = %(worker)s where {free} returning {COLUMNS}"
    return [Work(*row) for row in connection.execute(query, {"worker": worker, "graders": graders, "limit": limit})]


def lock_claimed(connection: Connection, worker: int, ids: Collection[int]) -> tuple[dict[int, Work], set[int]]:
    """This worker's work as it now stands, and the ids of that which a load has locked for now."""
    mine, parameters = (
        "id = any(%(ids)b::bigint[]) and claimed_by = %(worker)s",
        {"ids": list(ids), "worker": worker},
    )
    locked = {w.id: w for w in select_work(connection, f"{mine} for no key update skip locked", parameters) if w.id}
    if len(locked) == len(ids):
        return locked, set()
    return locked, {w.id for w in select_work(connection, mine, parameters) if w.id and w.id not in locked}


def hold(connection: Connection, lane: Lane, reason: str, detail: str | None, until: datetime, now: datetime) -> None:
    """Keep the sensor from starting runs for a lane's due work, and say why it is not being done."""
    connection.execute(
        """
        insert into baremo_grading.holds values (%s, %s, %s, %s)
        on conflict (workspace, agent) do update set until = excluded.until
        """,
        [*lane, now, until],
    )
    explain_hold(connection, lane, reason, detail, now)


def explain_hold(
    connection: Connection, lane: Lane, reason: str, detail: str | None, now: datetime, live_only: bool = False
) -> None:
    """Does nothing if a change of settings has lifted the hold since."""
    parameters = lane._asdict() | {"reason": reason, "detail": detail, "now": now}
    if connection.execute(f"update baremo_grading.holds set since = %(now)s where {_OF_LANE}", parameters).rowcount:
        unmarked = f"{_OF_LANE} and {_LIVE if live_only else WAITING} and {_DUE} and reason <> %(reason)s"
        update_work(connection, "reason = %(reason)s, detail = %(detail)s", unlocked(unmarked), parameters)


def hold_backlog(connection: Connection, lane: Lane, reason: str, detail: str | None, until: datetime) -> None:
    """Like `hold`, but all live work still starts a run, since all of it fell due after the epoch."""
    parameters = lane._asdict() | {"reason": reason, "detail": detail, "until": until}
    connection.execute(
        """
        insert into baremo_grading.holds values (%(workspace)s, %(agent)s, 'epoch', %(until)s)
        on conflict (workspace, agent) do update set since = excluded.since, until = excluded.until
        """,
        parameters,
    )
    unmarked = f"{_OF_LANE} and {_BACKLOG} and status = 'waiting' and {_FREE} and reason = 'queued'"
    update_work(connection, "reason = %(reason)s, detail = %(detail)s", unlocked(unmarked), parameters)


def wake_after_batch(connection: Connection, workspace: str, now: datetime) -> None:
    """Its reservation is released, so the work that was short of it can go on."""
    parameters = {"workspace": workspace, "now": now}
    connection.execute(
        "delete from baremo_grading.holds where workspace = %(workspace)s and since = 'epoch'", parameters
    )
    waiting = f"workspace = %(workspace)s and {_LIVE} and status = 'waiting' and due_at > %(now)s"
    update_work(connection, "due_at = %(now)s", unlocked(f"{waiting} and reason = 'budget_in_batches'"), parameters)


def lift_holds(connection: Connection, lanes: Collection[Lane]) -> None:
    for lane in lanes:
        connection.execute(f"delete from baremo_grading.holds where {_OF_LANE}", lane._asdict())


def skip_history(connection: Connection, workspace: str) -> int:
    return update_work(
        connection,
        "status = 'skipped', reason = 'needs_backfill', detail = null, due_at = null",
        unlocked(
            f"status = 'waiting' and workspace = %(workspace)s and priority = {Priority.HISTORY} "
            f"and {_FREE} and due_at is not null"
        ),
        {"workspace": workspace},
    )
