"""The conversations that a comparison uses, and the grades that it has paid for."""

from datetime import datetime
from typing import NamedTuple

from psycopg.types.json import Jsonb

from baremo.calls import Json
from baremo.judging import Judging
from warehouse.connection import Connection, Row, rows
from warehouse.queue import Lane

NEWEST = 20_000  # A sample is drawn from this many of an agent's conversations.

_IS_USABLE = "is_test is not true and not is_expired"
_SHUFFLED = "sha256(convert_to('compare/' || conversation_id, 'UTF8'))"


class Paid(NamedTuple):
    result: Json
    cost_usd: float


def labelled(connection: Connection, lane: Lane, grader: str, revisions: list[str]) -> list[Row]:
    query = f"""
        select conversation_key, read_up_to from (
            select conversation_key, max(read_up_to) as read_up_to from baremo_grading.labels
            where (workspace, agent, grader) = (%s, %s, %s) and item_revision = any(%s) group by conversation_key
        ) as found join baremo_raw.conversations using (conversation_key)
        where {_IS_USABLE} order by {_SHUFFLED}
    """
    return rows(connection, query, [*lane, grader, revisions])


def sampled(connection: Connection, lane: Lane, grader: str, limit: int) -> list[Row]:
    """Those that the grader has graded come first, since one side of them is likely paid for."""
    query = f"""
        with newest as (
            (
                select conversation_key from baremo_raw.conversations
                where workspace = %(workspace)s and agent = %(agent)s and {_IS_USABLE}
                order by last_message_at desc, conversation_key desc limit {NEWEST}
            ) union (
                select conversation_key from baremo_raw.messages where author_agent = %(agent)s
                order by sent_at desc limit {NEWEST}
            )
        )
        select conversation_key, read_up_to from baremo_raw.conversations as c, lateral (
            select max(graded_up_to) filter (where grader = %(grader)s) as read_up_to from baremo_grading.work
            where (conversation_key, workspace, agent) = (c.conversation_key, %(workspace)s, %(agent)s)
            having count(*) > 0
        ) as found
        where conversation_key = any(array(table newest)) and {_IS_USABLE}
        order by read_up_to is null, {_SHUFFLED} limit %(limit)s
    """
    return rows(connection, query, lane._asdict() | {"grader": grader, "limit": limit})


def find(connection: Connection, judging: Judging, among_grades: bool) -> Paid | None:
    """A real grade does not record how its criteria were grouped, so it can stand in only for today's grouping."""
    query = """
        select result, cost_usd from baremo_grading.compared_grades
        where (conversation_key, agent, fingerprint, criteria_per_call)
            = (%(conversation_key)s, %(agent)s, %(fingerprint)s, %(criteria_per_call)s)
        union all (
            -- The ledger knows a call's conversation and not its grade, so this is the mean of that model's grades.
            select result, (
                select coalesce(sum(cost_usd), 0)::float from baremo_grading.judge_calls as calls
                where (calls.conversation_key, calls.agent, calls.grader, calls.model)
                    = (grades.conversation_key, grades.agent, grades.grader, grades.model)
            ) / (
                select count(distinct fingerprint) from baremo_grading.grades as others
                where (others.conversation_key, others.agent, others.grader, others.model)
                    = (grades.conversation_key, grades.agent, grades.grader, grades.model)
            )
            from baremo_grading.grades
            where %(among_grades)s and (conversation_key, agent, fingerprint)
                = (%(conversation_key)s, %(agent)s, %(fingerprint)s)
            order by grade_id desc limit 1
        )
    """
    found = connection.execute(query, _key(judging) | {"among_grades": among_grades}).fetchone()
    return Paid(*found) if found else None


def keep(connection: Connection, judging: Judging, paid: Paid, now: datetime) -> None:
    connection.execute(
        """
        insert into baremo_grading.compared_grades
        select conversation_key, %(agent)s, %(grader)s, %(fingerprint)s, %(criteria_per_call)s, %(result)s,
            %(cost_usd)s, %(now)s
        from baremo_raw.conversations where conversation_key = %(conversation_key)s
        on conflict do nothing
        """,
        _key(judging) | {"result": Jsonb(paid.result), "cost_usd": paid.cost_usd, "now": now},
    )


def verdicts(connection: Connection, grader: str, result: Json) -> dict[str, Row]:
    """By item."""
    found = rows(connection, "select * from baremo_grading.verdicts_of(%s, %s)", [grader, Jsonb(result)])
    return {row["item"]: row for row in found}


def delete_quality_before(connection: Connection, moment: datetime) -> None:
    query = "delete from baremo_grading.compared_grades where grader = 'quality' and graded_at <= %s"
    connection.execute(query, [moment])


def _key(judging: Judging) -> Row:
    work = judging.case.work
    return {
        "conversation_key": work.conversation_key,
        "agent": work.agent,
        "grader": work.grader,
        "fingerprint": judging.fingerprint,
        "criteria_per_call": judging.brief.items_per_call or judging.limits.criteria_per_call,
    }
