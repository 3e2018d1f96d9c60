"""What commands show. Numbers that span conversations come from the marts, and are only rolled up here."""

from warehouse.connection import Connection, Row, rows


def work_counts(connection: Connection) -> list[Row]:
    return rows(
        connection,
        """
        select workspace, agent, grader, status, reason, count(*) as count, count(*) filter (where is_stale) as stale,
            min(due_at) as due_at, min(detail) as detail
        from baremo_grading.work group by 1, 2, 3, 4, 5 order by 1, 2, 3, 4, 5
        """,
    )


def ungraded_counts(connection: Connection) -> list[Row]:
    """Leaves out the graders that are switched off, which is no news after each run."""
    return rows(
        connection,
        """
        select status, reason, count(*) as count from baremo_grading.work
        where status <> 'graded' and reason <> 'disabled' group by 1, 2
        """,
    )


def any_conversation(connection: Connection) -> bool:
    return bool(rows(connection, "select 1 from baremo_raw.conversations limit 1"))


def troubled_files(connection: Connection) -> list[Row]:
    """Files whose latest load was refused or set rows aside."""
    return rows(
        connection,
        """
        select file, error, (counts ->> 'rejected')::bigint as rejected from baremo_raw.loads
        where (error is not null or counts -> 'rejected' <> '0')
          and not exists (
              select from baremo_raw.loads as later where later.file = loads.file and later.load_id > loads.load_id
          )
        order by load_id desc limit 10
        """,
    )


def calls_of(connection: Connection, conversation_key: int) -> list[Row]:
    query = "select * from baremo_grading.judge_calls where conversation_key = %s order by call_id"
    return rows(connection, query, [conversation_key])


def evaluation_totals(connection: Connection) -> list[Row]:
    return rows(
        connection,
        """
        select workspace, agent, sum(eligible) as eligible, sum(graded) as graded,
            sum(score_sum) / nullif(sum(scored), 0) as mean_score,
            array_agg(distinct oldest_agent_version) filter (where graded > 0) as versions
        from baremo_analytics.agg_evaluation_daily group by 1, 2 having sum(graded) > 0 order by 1, 2
        """,
    )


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
        order by overall_score {"desc" if best else "asc"} limit 1
        """,
        [workspace, agent],
    )
    return found[0] if found else None
