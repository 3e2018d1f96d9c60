"""The figures on the app's pages. They come from the marts, and are only rolled up here.

What a person has just done is laid over them from the tables that the action wrote.
"""

from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple

import psycopg

from warehouse.connection import Connection, Row, rows
from warehouse.queue import Lane


class Span(NamedTuple):
    """An agent's local days, both ends included."""

    workspace: str
    agent: str
    start: date
    end: date

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    @property
    def previous(self) -> Span:
        return self._replace(start=self.start - timedelta(days=self.days), end=self.start - timedelta(days=1))

    @property
    def step(self) -> int:
        """Days in one point of a chart."""
        return 1 if self.days <= 92 else 7 * -(-self.days // 420)


OF_AGENT = "workspace = %(workspace)s and agent = %(agent)s"
IN_SPAN = f"{OF_AGENT} and local_date between %(start)s and %(end)s"

# Each headline's mart, and how its days add up.
_HEADLINES = {
    "evaluation": ("agg_evaluation_daily", "sum(score_sum) / nullif(sum(scored), 0)"),
    "objectives": ("agg_objective_evaluations_daily", "sum(score_sum) / nullif(sum(scored), 0)"),
    "sentiment": ("agg_sentiment_daily", "100.0 * sum(frustrated) / nullif(sum(graded), 0)"),
    "spend": ("agg_spend_daily", "sum(cost_usd)"),
}


def mart_rows(connection: Connection, query: str, parameters: Any) -> list[Row]:
    """Empty until the first run has built the marts."""
    with suppress(psycopg.errors.UndefinedTable):
        return rows(connection, query, parameters)
    return []


def days_with_results(connection: Connection, lane: Lane) -> tuple[date, date] | None:
    query = f"""
        select min(local_date) as first, max(local_date) as last from baremo_analytics.agg_grading_daily
        where {OF_AGENT} and graded > 0 having count(*) > 0
    """
    return next(((row["first"], row["last"]) for row in mart_rows(connection, query, lane._asdict())), None)


def headline(connection: Connection, span: Span, name: str) -> float | None:
    mart, total = _HEADLINES[name]
    query = f"select ({total})::float as value from baremo_analytics.{mart} where {IN_SPAN}"
    return next((row["value"] for row in mart_rows(connection, query, span._asdict())), None)


def trend(connection: Connection, span: Span, name: str) -> dict[date, float | None]:
    """By the first day of each step."""
    mart, total = _HEADLINES[name]
    query = f"""
        select local_date - (local_date - %(start)s) %% {span.step} as day, ({total})::float as value
        from baremo_analytics.{mart} where {IN_SPAN} group by 1
    """
    return {row["day"]: row["value"] for row in mart_rows(connection, query, span._asdict())}


def coverage(connection: Connection, span: Span) -> dict[str, Row]:
    query = f"""
        select grader, sum(graded) as graded, sum(eligible) as eligible from baremo_analytics.agg_grading_daily
        where {IN_SPAN} group by 1
    """
    return {row["grader"]: row for row in mart_rows(connection, query, span._asdict())}


def backlog(connection: Connection, lane: Lane) -> list[Row]:
    query = f"""
        select status, reason, sum(count)::bigint as count from baremo_grading.work_counts
        where {OF_AGENT} and (status in ('waiting', 'failed') or reason = 'needs_backfill')
        group by 1, 2 having sum(count) > 0 order by 1, 3 desc
    """
    return rows(connection, query, lane._asdict())


def spend_by_grader(connection: Connection, span: Span) -> list[Row]:
    query = f"""
        select grader, sum(calls) as calls, sum(cost_usd) as cost_usd, sum(calls_of_unknown_cost) as unknown
        from baremo_analytics.agg_spend_daily where {IN_SPAN} group by 1 order by 3 desc, 1
    """
    return mart_rows(connection, query, span._asdict())


def score_distribution(connection: Connection, span: Span) -> dict[int, int]:
    query = f"""
        select score_from, sum(conversations) as count from baremo_analytics.agg_score_distribution
        where {IN_SPAN} group by 1
    """
    return {row["score_from"]: row["count"] for row in mart_rows(connection, query, span._asdict())}


def criteria(connection: Connection, span: Span) -> list[Row]:
    """One row per revision, since an edited criterion is another question."""
    query = f"""
        select criterion, criterion_type, max_points, lower_is_better,
            min(local_date) as first, max(local_date) as last,
            count(*) over (partition by criterion) > 1 as was_edited, sum(graded) as graded,
            sum(successes) as successes, sum(failures) as failures, sum(unknowns) as unknowns, sum(scored) as scored,
            sum(unscored) as unscored, sum(points_sum)::float / nullif(sum(scored), 0) as mean_points
        from baremo_analytics.agg_criterion_daily where {IN_SPAN}
        group by 1, 2, 3, 4, criterion_revision order by min(criterion_position), first
    """
    return mart_rows(connection, query, span._asdict())


def objectives(connection: Connection, span: Span) -> list[Row]:
    query = f"""
        select objective, min(local_date) as first, max(local_date) as last,
            count(*) over (partition by objective) > 1 as was_edited, sum(applied) as applied, sum(met) as met,
            sum(partial) as partial, sum(not_met) as not_met,
            sum(score_sum)::float / nullif(sum(applied), 0) as mean_score
        from baremo_analytics.agg_objective_daily where {IN_SPAN}
        group by 1, objective_revision order by min(objective_position), first
    """
    return mart_rows(connection, query, span._asdict())


# By day, those that the marts still count as pending. Such a review is always in the change feed.
_JUST_REVIEWED = f"""
    select local_date, count(*) from baremo_analytics.fct_objective_evaluations
    join baremo_grading.reviews using (conversation_key, agent, fingerprint)
    where {OF_AGENT} and is_problematic and review_status = 'pending' and conversation_key in (
        select key from baremo_grading.changes where kind = 'conversation'
        union all select key from baremo_grading.mart_batch where kind = 'conversation'
    )
    group by 1
"""


def objective_periods(connection: Connection, lane: Lane, period: str) -> list[Row]:
    """Newest first."""
    query = f"""
        with reviewed as materialized ({_JUST_REVIEWED}), decided as materialized (
            select local_date from baremo_analytics.fct_learnings as mart
            join baremo_grading.learnings as live using (learning_key, workspace, agent)
            where {OF_AGENT} and mart.status = 'pending' and conversations > 0 and live.status <> 'pending'
        )
        select period_start, period_end, eligible, graded, mean_score, success_rate, objectives_met,
            objectives_applied, evaluations, problematic,
            pending_review - (
                select coalesce(sum(count), 0)::integer from reviewed
                where local_date between period_start and period_end
            ) as pending_review,
            pending_learnings - (select count(*) from decided where local_date between period_start and period_end)
                as pending_learnings
        from baremo_analytics.agg_objectives_overview where {OF_AGENT} and period = %(period)s
        order by period_start desc
    """
    return mart_rows(connection, query, lane._asdict() | {"period": period})


def learning(connection: Connection, lane: Lane, learning_key: int) -> Row | None:
    query = f"select * from baremo_grading.learnings where {OF_AGENT} and learning_key = %(key)s"
    return next(iter(rows(connection, query, lane._asdict() | {"key": learning_key})), None)


def quality_days(connection: Connection, lane: Lane) -> dict[date, Row]:
    """Oldest first. Retention keeps them few."""
    query = f"select * from baremo_analytics.agg_quality_daily where {OF_AGENT} order by local_date"
    return {row["local_date"]: row for row in mart_rows(connection, query, lane._asdict())}
