"""Reads and writes work, and moves it in bulk when settings change or someone asks."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import date, datetime

import msgspec
from psycopg.types.json import Json

from baremo.work import JUDGE_TROUBLE, Priority, Work
from warehouse.connection import Connection, Row, value

COLUMNS = ", ".join(Work.__struct_fields__)
_WRITTEN = [name for name in Work.__struct_fields__ if name != "id"]
_CHANGING = _WRITTEN[4:]
# Spelled out so that Postgres reads the two indexes of waiting work, and not all work.
WAITING = f"status = 'waiting' and (priority = {Priority.LIVE} or priority > {Priority.LIVE})"


@dataclass(frozen=True)
class Selection:
    """Which work a command means. None is all."""

    workspace: str | None = None
    agent: str | None = None
    grader: str | None = None
    conversation_id: str | None = None
    since: date | None = None


_SELECTED = """
    work.workspace = coalesce(%(workspace)s, work.workspace)
    and work.agent = coalesce(%(agent)s, work.agent)
    and work.grader = coalesce(%(grader)s, work.grader)
    and (%(conversation_id)s::text is null or work.conversation_key = any(array(
        select conversation_key from baremo_raw.conversations
        where conversation_id = %(conversation_id)s and workspace = any(array(select name from baremo_raw.workspaces))
    )))
    and (%(since)s::date is null or work.last_message_at >= %(since)s::timestamp at time zone (
        select timezone from baremo_raw.workspaces where name = work.workspace
    ))
"""


def select_work(connection: Connection, condition: str, parameters: Row) -> list[Work]:
    query = f"select {COLUMNS} from baremo_grading.work where {condition}"
    return [Work(*row) for row in connection.execute(query, parameters, binary=True).fetchall()]


def of_conversations(connection: Connection, keys: Collection[int], lock: bool = False) -> list[Work]:
    condition = "conversation_key = any(%(keys)b::bigint[]) order by id" + (" for no key update" if lock else "")
    return select_work(connection, condition, {"keys": list(keys)}) if keys else []


def write_work(connection: Connection, work: list[Work], release: bool = False) -> None:
    """Store planned work. The new revision tells whoever holds a claim that it has moved on."""
    records = "json_populate_recordset(null::baremo_grading.work, %s)"
    if new := [item for item in work if item.id is None]:
        names = ", ".join(_WRITTEN)
        query = f"insert into baremo_grading.work ({names}) select {names} from {records} on conflict do nothing"
        connection.execute(query, [Json(new)])
    if known := [msgspec.structs.replace(item, revision=item.revision + 1) for item in work if item.id is not None]:
        updates = ", ".join(f"{name} = new.{name}" for name in _CHANGING) + (", claimed_by = null" if release else "")
        connection.execute(
            f"""
            update baremo_grading.work set {updates} from {records} as new
            where work.id = new.id and work.id = any(%b::bigint[])
            """,
            [Json(known), [item.id for item in known]],
        )


def update_work(connection: Connection, updates: str, condition: str, parameters: Row) -> int:
    """Change work in bulk and feed the marts. Returns how many rows changed."""
    query = f"""
        with changed as (
            update baremo_grading.work set {updates}, revision = revision + 1 where {condition}
            returning conversation_key
        ), noted as (
            insert into baremo_grading.changes select distinct 'conversation', conversation_key from changed
        )
        select count(*) from changed
    """
    return int(value(connection, query, parameters))


def unlocked(condition: str) -> str:
    """Leaves out the rows that a load has locked. It plans those itself, and waiting could deadlock."""
    return f"id = any(array(select id from baremo_grading.work where {condition} for no key update skip locked))"


def wake(connection: Connection, workspace: str, now: datetime) -> None:
    """Have all that waits for a time planned again, since the settings behind that time have changed."""
    connection.execute("delete from baremo_grading.holds where workspace = %s", [workspace])
    condition = f"{WAITING} and workspace = %(workspace)s and due_at > %(now)s"
    update_work(connection, "due_at = %(now)s", condition, {"workspace": workspace, "now": now})


def wake_after_trouble(connection: Connection, now: datetime) -> None:
    condition = f"{WAITING} and due_at > %(now)s and reason = any(%(reasons)s)"
    update_work(connection, "due_at = %(now)s", unlocked(condition), {"now": now, "reasons": list(JUDGE_TROUBLE)})


def queue_unpublished(connection: Connection, workspace: str, agent: str, now: datetime) -> None:
    update_work(
        connection,
        "status = 'waiting', reason = 'queued', due_at = %(now)s",
        "workspace = %(workspace)s and agent = %(agent)s and reason in ('not_published', 'agent_not_configured')",
        {"workspace": workspace, "agent": agent, "now": now},
    )


def queue_after_loss(connection: Connection, keys: list[int], now: datetime) -> None:
    """Work is planned again when it is claimed, so a conversation that is still active goes on waiting."""
    condition = "conversation_key = any(%(keys)s::bigint[]) and reason = 'lost_rows'"
    update_work(connection, "reason = 'queued', due_at = %(now)s", condition, {"keys": keys, "now": now})


def stop_waiting(connection: Connection, selection: Selection) -> int:
    """For a grader that was published as off."""
    return update_work(
        connection,
        """
        status = case when grade_id is null or is_stale then 'skipped' else 'graded' end,
        reason = case when grade_id is null or is_stale then 'disabled' end,
        detail = null, due_at = null, is_backfill = false, use_batch = null
        """,
        f"{WAITING} and {_SELECTED}",
        asdict(selection),
    )


def retry_failed(connection: Connection, selection: Selection, now: datetime) -> int:
    return update_work(
        connection,
        "status = 'waiting', reason = 'queued', detail = null, due_at = %(now)s, setbacks = 0",
        f"status = 'failed' and {_SELECTED}",
        asdict(selection) | {"now": now},
    )


def backfill_candidates(connection: Connection, selections: list[Selection], sample: int | None) -> list[int] | None:
    """A reproducible sample of the selected conversations, or None for all of them."""
    if sample is None:
        return None
    query = f"""
        select md5(conversation_key::text), conversation_key from baremo_grading.work
        where reason is distinct from 'test_conversation' and {_SELECTED} order by 1 limit %(sample)s
    """
    drawn = {row for s in selections for row in connection.execute(query, asdict(s) | {"sample": sample})}
    return [key for _, key in sorted(drawn)[:sample]]


def request_backfill(
    connection: Connection,
    selection: Selection,
    keys: list[int] | None,
    version: int,
    now: datetime,
    use_batch: bool | None = None,
) -> int:
    return update_work(
        connection,
        f"""
        priority = case when status = 'waiting' and priority = {Priority.LIVE} then priority
            else {Priority.BACKFILL} end,
        status = 'waiting', reason = 'queued', detail = null, due_at = %(now)s,
        -- Someone is waiting for the sample of "grade today".
        use_batch = case when status = 'waiting' and not is_backfill and not use_batch then false
            else %(use_batch)s end,
        is_backfill = true, backfill_version = %(version)s
        """,
        f"""
        reason is distinct from 'test_conversation' and {_SELECTED}
        and (%(keys)s::bigint[] is null or conversation_key = any(%(keys)s::bigint[]))
        """,
        asdict(selection) | {"keys": keys, "version": version, "now": now, "use_batch": use_batch},
    )


def sample_due(connection: Connection, now: datetime, size: int) -> list[tuple[int, list[Work]]]:
    """For each kind of due work, how much there is and a uniform sample of it."""
    due = f"{WAITING} and due_at <= %(now)s"
    kinds = connection.execute(
        f"select workspace, agent, grader, priority, count(*) from baremo_grading.work where {due} "
        "group by 1, 2, 3, 4 order by 1, 2, 3, 4",
        {"now": now},
    ).fetchall()
    condition = f"""
        {due} and (workspace, agent, grader, priority) = (%(workspace)s, %(agent)s, %(grader)s, %(priority)s)
        order by hashint8(id) limit %(size)s
    """
    names = ("workspace", "agent", "grader", "priority")
    return [
        (
            count,
            select_work(connection, condition, dict(zip(names, kind, strict=True)) | {"now": now, "size": size}),
        )
        for *kind, count in kinds
    ]
