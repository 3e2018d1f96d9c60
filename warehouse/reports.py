"""What commands show. Numbers that span conversations come from the marts, and are only rolled up here."""

from warehouse.changes import existing_marts
from warehouse.connection import Connection, Row, rows


def any_conversation(connection: Connection) -> bool:
    return bool(rows(connection, "select 1 from baremo_raw.conversations limit 1"))


def troubled_files(connection: Connection) -> list[Row]:
    """Files and sources whose latest load was refused, or that have rows set aside and not given up."""
    return rows(
        connection,
        """
        select file, error, null as rejected, load_id from baremo_raw.loads
        where error is not null
          and not exists (
              select from baremo_raw.loads as later where later.file = loads.file and later.load_id > loads.load_id
          )
        union all
        select file, null, count(distinct (load_id, line)), max(load_id) from baremo_raw.rejected_rows
        where not is_accepted group by file
        order by load_id desc limit 10
        """,
    )


def extent_of(connection: Connection, conversation_key: int) -> Row:
    """As stored, since retention keeps these when it deletes the messages that they came from."""
    query = """
        select message_count, started_at, last_message_at from baremo_raw.conversations where conversation_key = %s
    """
    return rows(connection, query, [conversation_key])[0]


def calls_of(connection: Connection, conversation_key: int) -> list[Row]:
    query = "select * from baremo_grading.judge_calls where conversation_key = %s order by call_id"
    return rows(connection, query, [conversation_key])


_OF_AGENT = "workspace = %(workspace)s and agent = %(agent)s"
_TOTALS = {
    "evaluation": f"""
        select sum(eligible) as eligible, sum(graded) as graded, sum(score_sum) / nullif(sum(scored), 0) as mean_score,
            array_agg(distinct oldest_agent_version) filter (where graded > 0) as versions
        from baremo_analytics.agg_evaluation_daily where {_OF_AGENT} having sum(graded) > 0
    """,
    "objectives": f"""
        select sum(objectives_met) as met, sum(objectives_applied) as applied, sum(pending_review) as pending_review,
            sum(pending_learnings) as pending_learnings
        from baremo_analytics.agg_objectives_overview where {_OF_AGENT} and period = 'month' having sum(graded) > 0
    """,
    "sentiment": f"""
        select sum(frustrated) as frustrated, sum(graded) as graded
        from baremo_analytics.agg_sentiment_daily where {_OF_AGENT} having sum(graded) > 0
    """,
    "quality": f"select * from baremo_analytics.agg_quality_daily where {_OF_AGENT} order by local_date desc limit 1",
}


def totals(connection: Connection, workspace: str, agent: str) -> dict[str, Row]:
    """An agent's headline figures, for each grader that has results."""
    lane = {"workspace": workspace, "agent": agent}
    return {grader: row for grader, query in _TOTALS.items() for row in rows(connection, query, lane)}


def recent_quality(connection: Connection, workspace: str | None, agent: str | None) -> tuple[list[Row], list[Row]]:
    """Each agent's last seven graded days, and the conversations that were flagged on them."""
    if "agg_quality_daily" not in existing_marts(connection):
        return [], []
    days = """
        select * from (
            select *, row_number() over (partition by workspace, agent order by local_date desc) as age
            from baremo_analytics.agg_quality_daily
            where workspace = coalesce(%s, workspace) and agent = coalesce(%s, agent)
        ) as days where age <= 7 order by workspace, agent, local_date
    """
    flagged = f"""
        select results.* from baremo_analytics.fct_quality_results as results
        join ({days}) as days using (workspace, agent, local_date)
        where is_flagged order by local_date desc, conversation_id limit 50
    """
    return rows(connection, days, [workspace, agent]), rows(connection, flagged, [workspace, agent])


def criterion_totals(connection: Connection, workspace: str, agent: str) -> list[Row]:
    return rows(
        connection,
        """
        select criterion, criterion_revision, max_points, lower_is_better, sum(successes) as successes,
            sum(failures) as failures, sum(unknowns + unscored) as left_out, sum(scored) as scored,
            sum(points_sum)::float / nullif(sum(scored), 0) as mean_points
        from baremo_analytics.agg_criterion_daily where workspace = %s and agent = %s
        group by 1, 2, 3, 4 order by min(criterion_position), min(local_date)
        """,
        [workspace, agent],
    )


def extreme_evaluation(connection: Connection, workspace: str, agent: str, best: bool) -> Row | None:
    found = rows(
        connection,
        f"""
        select conversation_id, overall_score, summary from baremo_analytics.fct_evaluations
        where workspace = %s and agent = %s and overall_score is not null
        order by overall_score {"desc nulls last" if best else "asc nulls first"} limit 1
        """,
        [workspace, agent],
    )
    return found[0] if found else None
