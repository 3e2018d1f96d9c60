"""The app's lists of conversations. Each is a query, which a page reads a part of and an export streams whole."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

import psycopg
from psycopg.rows import dict_row

from warehouse.changes import existing_marts
from warehouse.connection import Connection, Row, rows
from warehouse.dashboards import IN_SPAN, OF_AGENT, Span, mart_rows
from warehouse.queue import Lane


class Listing(NamedTuple):
    query: str
    parameters: Row

    def part(self, connection: Connection, offset: int, limit: int) -> list[Row]:
        return mart_rows(connection, f"{self.query} offset {offset:d} limit {limit:d}", self.parameters)

    def whole(self, connection: Connection) -> Iterator[Row]:
        with suppress(psycopg.errors.UndefinedTable):
            yield from connection.cursor(row_factory=dict_row).stream(self.query, self.parameters, size=100)


class Filters(NamedTuple):
    start: datetime | None = None
    end: datetime | None = None
    min_score: float | None = None
    max_score: float | None = None
    frustration: list[str] | None = None
    status: str | None = None
    conversation_id: str | None = None


_RESULTS = "evaluation_score, objectives_score, quality_score, sentiment, frustration, is_problematic, is_flagged"
_NO_RESULTS = """(
    select null::bigint as conversation_key, null::float as evaluation_score, null::float as objectives_score,
        null::float as quality_score, null as sentiment, null as frustration,
        false as is_problematic, false as is_flagged
)"""
# A grader that is switched off says nothing about one conversation.
_SHOWN = "grader <> 'frustration' and reason is distinct from 'disabled'"
_WORK = (
    f"from baremo_grading.work where (work.conversation_key, work.agent) = (c.conversation_key, c.agent) and {_SHOWN}"
)
_CONDITIONS = {
    "start": "c.last_message_at >= %(start)s",
    "end": "c.last_message_at < %(end)s",
    "min_score": "evaluation_score >= %(min_score)s - 1e-6",
    "max_score": "evaluation_score <= %(max_score)s + 1e-6",
    "frustration": "frustration = any(%(frustration)s)",
    "conversation_id": "c.conversation_id = %(conversation_id)s",
}
# These bunch together in time, so a search from the newest conversation would go on to read all the others.
_IN_BACKLOG = f"""conversation_key = any(array(
    select conversation_key from baremo_grading.work where {OF_AGENT} and grader <> 'frustration' and ({{}})
))"""
# The count comes first, so that a status which none has is not looked for in every conversation.
_HAS_STATUS = f"""
    (select sum(count) from baremo_grading.work_counts where {OF_AGENT} and {_SHOWN} and status = %(status)s) > 0
    and exists (select {_WORK} and status = %(status)s)
"""
_STATUSES = {
    "problematic": "is_problematic",
    "flagged": "is_flagged",
    # The priorities are those of the queue's two partial indexes.
    "waiting": _IN_BACKLOG.format("status = 'waiting' and priority = 0 or status = 'waiting' and priority > 0"),
    "failed": _IN_BACKLOG.format("status = 'failed'"),
}


def conversations(connection: Connection, lane: Lane, filters: Filters) -> Listing:
    """Newest first. One is listed as soon as it is loaded, and its scores join it from the marts."""
    conditions = ["c.workspace = %(workspace)s and c.agent = %(agent)s"]
    conditions += [condition for name, condition in _CONDITIONS.items() if getattr(filters, name) is not None]
    if filters.status:
        conditions.append(_STATUSES.get(filters.status, _HAS_STATUS))
    is_built = "fct_conversation_results" in existing_marts(connection)
    results = "baremo_analytics.fct_conversation_results" if is_built else _NO_RESULTS
    query = f"""
        select conversation_key, c.conversation_id, c.visitor_name, c.channel, c.last_message_at, c.message_count,
            {_RESULTS}, array(select distinct status {_WORK} order by 1) as statuses
        from baremo_raw.conversations as c
        left join {results} as r using (conversation_key)
        where {" and ".join(conditions)} order by c.last_message_at desc, conversation_key desc
    """
    return Listing(query, lane._asdict() | filters._asdict())


def ranked(span: Span) -> Listing:
    query = f"""
        select conversation_key, conversation_id, visitor_name, overall_score, summary, local_date
        from baremo_analytics.fct_evaluations where {IN_SPAN}
        order by overall_score desc nulls last, local_date desc, conversation_key
    """
    return Listing(query, span._asdict())


def problematic(lane: Lane, status: str | None) -> Listing:
    """Newest first. A review shows at once, without waiting for the marts."""
    condition = {None: "true", "pending": "reviews.fingerprint is null", "reviewed": "reviews.fingerprint is not null"}
    query = f"""
        select workspace, agent, conversation_key, conversation_id, visitor_name, local_date, score, summary,
            reviewer, fingerprint, case when reviewer is null then 'pending' else 'reviewed' end as review_status
        from baremo_analytics.fct_objective_evaluations
        left join baremo_grading.reviews using (conversation_key, agent, fingerprint)
        where {OF_AGENT} and is_problematic and {condition[status]}
        order by local_date desc, score, conversation_key
    """
    return Listing(query, lane._asdict())


def quality_sample(connection: Connection, lane: Lane, day: date) -> list[Row]:
    """One day's sample as it stands, flagged first, so that "grade today" shows before the marts are built."""
    query = """
        select conversation_key, conversation_id, visitor_name, status, reason, is_stale, grades.score,
            result -> 'checks' as checks, result -> 'flag' as flag
        from baremo_grading.work
        join baremo_raw.conversations using (conversation_key)
        left join baremo_grading.grades using (conversation_key, grade_id)
        where work.grader = 'quality' and work.workspace = %s and work.agent = %s and work.part = %s
            and is_test is not true
        order by grades.score nulls last, conversation_id
    """
    return rows(connection, query, [*lane, day.isoformat()])


def reviews_of(connection: Connection, conversation_key: int) -> dict[tuple[str, str], Row]:
    """By agent and the fingerprint of the grade that was reviewed."""
    found = rows(connection, "select * from baremo_grading.reviews where conversation_key = %s", [conversation_key])
    return {(row["agent"], row["fingerprint"]): row for row in found}
