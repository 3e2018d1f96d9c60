"""Draws the quality sample, and deletes its results when their time is up."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from baremo.clock import day_end, day_start
from baremo.work import Priority
from warehouse import changes
from warehouse.connection import Connection, Row, column, value
from warehouse.queue import Lane

NIGHT = 0

# The agent's own conversations that overlap the day, and those of other agents in which it wrote that day.
_NEAR = """
    select conversation_key, conversation_id, agent, last_message_at, times_estimated from baremo_raw.conversations
    where workspace = %(workspace)s and agent = %(agent)s and last_message_at >= %(start)s and started_at < %(end)s
        and is_test is not true and {condition}
    union all
    select conversation_key, conversation_id, agent, last_message_at, times_estimated from baremo_raw.conversations
    where workspace = %(workspace)s and agent <> %(agent)s and is_test is not true and {condition}
        and conversation_key = any(array(
            select conversation_key from baremo_raw.messages
            where author_agent = %(agent)s and sent_at >= %(start)s and sent_at < %(end)s
        ))
"""
# Looked up for one conversation at a time, so that a draw stops once it has enough.
_REPLIED = """lateral (
    select from baremo_raw.messages
    where conversation_key = near.conversation_key and sent_at >= %(start)s and sent_at < %(end)s
        and role = 'agent' and not failed and (text ~ '\\S' or file is not null)
        and coalesce(author_agent, near.agent) = %(agent)s
    limit 1
) as replied"""
# One with no times belongs to no day, so it only fills up a sample that someone asked for.
_FOR_NIGHT = _NEAR.format(condition="not times_estimated")
_FOR_TODAY = _NEAR.format(condition="true")
_IS_UNGRADED = """not exists (
    select from baremo_grading.work
    where (conversation_key, grader, agent, part) = (near.conversation_key, 'quality', %(agent)s, %(day)s)
        and (grade_id is not null or status = 'waiting')
)"""


def _day(lane: Lane, day: date, zone: ZoneInfo) -> Row:
    return lane._asdict() | {"day": day.isoformat(), "start": day_start(day, zone), "end": day_end(day, zone)}


def has_candidates(connection: Connection, lane: Lane, day: date, zone: ZoneInfo) -> bool:
    # Materialized, so that the plan does not bet on an early match and then read every conversation.
    query = f"with near as materialized ({_FOR_NIGHT}) select exists (select from near, {_REPLIED})"
    return bool(value(connection, query, _day(lane, day, zone)))


def first_day(connection: Connection, workspace: str, zone: ZoneInfo) -> date | None:
    started = value(
        connection, "select min(started_at) from baremo_raw.conversations where workspace = %s", [workspace]
    )
    return started.astimezone(zone).date() if started else None


def draws(connection: Connection, lane: Lane, since: date) -> set[tuple[date, int]]:
    query = """
        select local_date, number from baremo_grading.quality_draws
        where (workspace, agent) = (%s, %s) and local_date >= %s
    """
    return set(connection.execute(query, [*lane, since]).fetchall())


def draw(
    connection: Connection,
    lane: Lane,
    day: date,
    zone: ZoneInfo,
    size: int,
    number: int,
    priority: Priority,
    now: datetime,
) -> int:
    """Queue a sample and return its size. An empty draw is not recorded, so it uses nothing up."""
    keys = column(
        connection,
        f"""
        with drawn as (
            select near.* from (
                -- A hash of the source's own names: uniform, and the same in any warehouse.
                select *, sha256(convert_to(%(seed)s || conversation_id, 'UTF8')) as place
                from ({_FOR_NIGHT if number == NIGHT else _FOR_TODAY}) as found order by times_estimated, place offset 0
            ) as near, {_REPLIED}
            where {"true" if number == NIGHT else _IS_UNGRADED}
            order by times_estimated, place limit %(size)s
        ), queued as (
            insert into baremo_grading.work as work (
                conversation_key, workspace, agent, grader, part, last_message_at, status, reason, due_at, priority,
                is_stale, is_backfill, automatic_grades, revision, use_batch
            )
            select conversation_key, %(workspace)s, %(agent)s, 'quality', %(day)s, last_message_at, 'waiting', 'queued',
                %(now)s, {priority}, false, false, 0, 0, {"null" if number == NIGHT else "false"}
            from drawn
            on conflict (conversation_key, grader, agent, part) do update
                set status = 'waiting', reason = 'queued', detail = null, due_at = %(now)s,
                    revision = work.revision + 1, use_batch = excluded.use_batch
                where work.status <> 'waiting' and (work.grade_id is null or work.is_stale)
        )
        select conversation_key from drawn
        """,
        _day(lane, day, zone) | {"seed": f"{lane.workspace}/{lane.agent}/{day}/", "size": size, "now": now},
    )
    if keys:
        query = "insert into baremo_grading.quality_draws values (%s, %s, %s, %s, %s, %s)"
        connection.execute(query, [*lane, day, number, now, len(keys)])
        changes.note_conversations(connection, keys)
    return len(keys)


def any_graded_before(connection: Connection, moment: datetime) -> bool:
    return bool(value(connection, "select min(graded_at) <= %s from baremo_grading.quality_samples", [moment]))


def delete_graded_before(connection: Connection, moment: datetime) -> int:
    has_expired = """
        conversation_key = any(array(select conversation_key from expired))
        and grade_id in (select grade_id from expired)
    """
    query = f"""
        with expired as (
            delete from baremo_grading.grades where grader = 'quality' and graded_at <= %s
            returning conversation_key, grade_id
        ), finished as (
            delete from baremo_grading.work
            where {has_expired} and status <> 'waiting'
        ), asked_for_again as (
            update baremo_grading.work set grade_id = null, is_stale = false, revision = revision + 1
            where {has_expired} and status = 'waiting'
        )
        select conversation_key from expired
    """
    keys = column(connection, query, [moment])
    changes.note_conversations(connection, set(keys))
    return len(keys)
