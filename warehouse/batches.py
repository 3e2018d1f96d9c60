"""Batches, the work that is out in them, and the replies that have come back."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, Literal

import msgspec
from psycopg.types.json import Jsonb

from baremo.batching import Terms
from baremo.calls import Json, Reply
from baremo.transcript import Conversation, Upload
from warehouse.connection import Connection, Lock, Row, column, holders, rows, value

# open: being filled, and nothing can have been billed. sending: the provider may or may not have it.
# collected: its replies and costs are stored. closed: the provider's copies are deleted too.
State = Literal["open", "sending", "sent", "ended", "collected", "closed"]
_UNATTENDED = f"state <> 'closed' and (worker is null or worker not in ({holders(Lock.WORKER)}))"


class Batch(msgspec.Struct):
    token: str
    workspace: str
    agent: str
    grader: str
    judge: Json
    is_history: bool
    opened_at: datetime
    worker: int | None
    state: State = "open"
    ceilings: list[float] = []
    size: int | None = None
    remote_id: str | None = None
    sent_at: datetime | None = None
    check_at: datetime | None = None
    collected_at: datetime | None = None
    error: str | None = None
    missing_since: datetime | None = None
    is_oversize: bool = False
    cache_saving_usd: float | None = None


class BatchRequest(msgspec.Struct):
    work_id: int | None
    conversation_key: int
    token: str
    position: int
    terms: Terms
    uploads: list[tuple[str, Upload]] | None  # Pairs, since jsonb would not keep their order.
    conversation: Conversation | None = None


class Replied(msgspec.Struct):
    request: BatchRequest
    reply: Reply
    others_succeeded: bool
    judge: Json


def save(connection: Connection, batch: Batch) -> None:
    """A batch reserves its calls' ceilings until it is collected. Hold the budgets' lock to change that."""
    names = [*Batch.__struct_fields__, "reserved_usd"]
    reserved: float = 0.0 if batch.collected_at else sum(batch.ceilings)
    connection.execute(
        f"""
        insert into baremo_grading.batches select * from jsonb_populate_record(null::baremo_grading.batches, %s)
        on conflict (token) do update set {", ".join(f"{name} = excluded.{name}" for name in names)}
        """,
        [Jsonb(msgspec.structs.asdict(batch) | {"reserved_usd": reserved})],
    )


def unattended(connection: Connection, graders: list[str], due_by: datetime | None = None) -> list[Batch]:
    """Unfinished batches that no living worker is filling or sending, the longest unchecked first."""
    query = f"""
        select * from baremo_grading.batches
        where {_UNATTENDED} and grader = any(%s) and coalesce(check_at <= %s, true)
        order by check_at nulls first, opened_at
    """
    return msgspec.convert(rows(connection, query, [graders, due_by]), list[Batch])


def check_all(connection: Connection, now: datetime) -> None:
    query = """
        update baremo_grading.batches set check_at = %(now)s where token in (
            select token from baremo_grading.batches where state <> 'closed' and check_at > %(now)s
            for no key update skip locked
        )
    """
    connection.execute(query, {"now": now})


def remote_ids(connection: Connection) -> set[str]:
    query = "select remote_id from baremo_grading.batches where state <> 'closed' and remote_id is not null"
    return set(column(connection, query))


def smallest_oversize(connection: Connection, judge: Json, since: datetime) -> int | None:
    query = "select min(size) from baremo_grading.batches where is_oversize and collected_at > %s and judge = %s"
    size: int | None = value(connection, query, [since, Jsonb(judge)])
    return size


def cache_saving(connection: Connection, judge: Json, since: datetime) -> float:
    query = "select sum(cache_saving_usd) from baremo_grading.batches where collected_at > %s and judge = %s"
    return float(value(connection, query, [since, Jsonb(judge)]) or 0)


def shared_the_queue(connection: Connection, batch: Batch) -> bool:
    """Whether another batch for the same judge may have been using up its quota when this one was sent."""
    query = """
        select exists (
            select from baremo_grading.batches
            where (collected_at is null or collected_at >= %(sent_at)s) and sent_at <= %(sent_at)s
              and judge = %(judge)s and token <> %(token)s and remote_id is not null and error is null
        )
    """
    return bool(value(connection, query, {"sent_at": batch.sent_at, "judge": Jsonb(batch.judge), "token": batch.token}))


def add_requests(connection: Connection, requests: list[BatchRequest]) -> None:
    connection.execute(
        """
        insert into baremo_grading.batch_requests
        select * from jsonb_populate_recordset(null::baremo_grading.batch_requests, %s)
        """,
        [Jsonb(requests)],
    )


def conversations_in(connection: Connection, token: str) -> dict[int, int]:
    """Their keys by position. One that has been erased is not among them."""
    query = "select position, conversation_key from baremo_grading.batch_requests where token = %s"
    return dict(connection.execute(query, [token]).fetchall())


def any_awaited(connection: Connection, token: str) -> bool:
    """False once all its work has been switched off or erased."""
    query = """
        select exists (
            select from baremo_grading.batch_requests join baremo_grading.work on id = work_id
            where token = %s and status = 'waiting'
        )
    """
    return bool(value(connection, query, [token]))


def keep_as_sent(connection: Connection, conversations: Iterable[Conversation]) -> None:
    """For a load that is changing conversations with work in a batch: these are as they stood before."""
    query = """
        update baremo_grading.batch_requests set conversation = %s where conversation_key = %s and conversation is null
    """
    if changing := [(Jsonb(conversation), conversation.key) for conversation in conversations]:
        connection.cursor().executemany(query, changing)


def add_replies(connection: Connection, batch: Batch, replies: Mapping[int, Reply], any_succeeded: bool) -> None:
    connection.execute(
        """
        insert into baremo_grading.batch_replies
        select work_id, conversation_key, %s, reply.value, %s
        from baremo_grading.batch_requests as request join jsonb_each(%s) as reply on position = reply.key::integer
        where token = %s for key share of request
        """,
        [batch.grader, any_succeeded, Jsonb(replies), batch.token],
    )


def any_replies(connection: Connection, graders: list[str]) -> bool:
    query = "select exists (select from baremo_grading.batch_replies where grader = any(%s))"
    return bool(value(connection, query, [graders]))


def take_replies(connection: Connection, work_ids: Collection[int | None]) -> dict[int | None, Replied]:
    """Deletes them and their requests, so record what comes of them in the same transaction."""
    query = """
        with request as (delete from baremo_grading.batch_requests where work_id = any(%s::bigint[]) returning *)
        select to_jsonb(request) as request, reply, others_succeeded, judge
        from request join baremo_grading.batch_replies using (work_id) join baremo_grading.batches using (token)
    """
    found: list[Any] = rows(connection, query, [list(work_ids)])
    return {each.request.work_id: each for each in msgspec.convert(found, list[Replied])}


def summary(connection: Connection, workspace: str) -> list[Row]:
    query = """
        select agent, grader, state, remote_id, coalesce(size, cardinality(ceilings)) as calls, reserved_usd,
            opened_at, error
        from baremo_grading.batches where workspace = %s and state <> 'closed' order by opened_at, grader
    """
    return rows(connection, query, [workspace])
