"""What the team should hear of: falls in the marts, and work that is stuck."""

from datetime import date, datetime, timedelta

from baremo.alerts import ALL_CHECKS
from baremo.graders.quality import CHECKS
from baremo.work import JUDGE_TROUBLE, Priority
from warehouse.changes import existing_marts
from warehouse.connection import Connection, Row, column, rows, value
from warehouse.queue import Lane

_OF_LANE = "workspace = %(workspace)s and agent = %(agent)s"


def falls(connection: Connection, lane: Lane, first: date, last: date) -> list[Row]:
    if "agg_regressions" not in existing_marts(connection):
        return []
    query = f"""
        select * from baremo_analytics.agg_regressions where {_OF_LANE} and detected_on between %(first)s and %(last)s
        order by detected_on, grader, item
    """
    return rows(connection, query, lane._asdict() | {"first": first, "last": last})


def examples(connection: Connection, fall: Row, limit: int) -> list[int]:
    """The conversations that went worst during a fall."""
    if fall["grader"] == "evaluation":
        source = "fct_criterion_results where criterion_revision = %(item_revision)s and score < 100"
    elif fall["grader"] == "objectives":
        source = (
            "fct_objective_results where objective_revision = %(item_revision)s and outcome in ('partial', 'not_met')"
        )
    else:
        checks = [check for check in CHECKS if fall["item"] in (check, ALL_CHECKS)]
        source = f"fct_quality_results where 'fail' in ({', '.join(checks)})"
    query = f"""
        select conversation_key from baremo_analytics.{source}
            and {_OF_LANE} and local_date between %(fell_on)s and %(detected_on)s
        group by conversation_key order by min(score), max(local_date) desc, conversation_key limit %(limit)s
    """
    return column(connection, query, fall | {"limit": limit})


def is_out_of_budget(connection: Connection, lane: Lane, now: datetime) -> bool:
    """A hold lasts until the day ends or the budget is changed, and the reason on the work may outlast it."""
    waits = f"select from baremo_grading.work where {_OF_LANE} and status = 'waiting' and reason = 'no_budget'"
    query = f"""
        select exists (select from baremo_grading.holds where {_OF_LANE} and until > %(now)s)
            and (exists ({waits} and priority = {Priority.LIVE}) or exists ({waits} and priority > {Priority.LIVE}))
    """
    return bool(value(connection, query, lane._asdict() | {"now": now}))


def overdue(connection: Connection, lane: Lane, before: datetime, conversation_end: timedelta) -> Row | None:
    """The live work that fell due before then: how much, since when, and its usual reason."""
    # Only work whose one call could cost more than a day's budget has a detail to that reason.
    is_stuck = "(reason = any(%(trouble)s) or (reason = 'no_budget' and detail is not null))"
    query = f"""
        select count(*) as count, min(since) as since, mode() within group (order by reason) as reason
        from baremo_grading.work, lateral (
            -- Each new try moves the due time, so go by when the work could first be done.
            select case when {is_stuck} and grader <> 'quality' then least(due_at, (
                select greatest(last_message_at + %(conversation_end)s, first_loaded_at)
                from baremo_raw.conversations where conversation_key = work.conversation_key
            )) else due_at end as since
        ) as waited
        where {_OF_LANE} and status = 'waiting' and priority = {Priority.LIVE} and since < %(before)s
            and (reason in ('queued', 'still_active') or {is_stuck})
        having count(*) > 0
    """
    parameters = {"before": before, "conversation_end": conversation_end, "trouble": list(JUDGE_TROUBLE)}
    return next(iter(rows(connection, query, lane._asdict() | parameters)), None)
