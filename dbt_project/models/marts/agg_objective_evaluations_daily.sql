with counts as (
    select
        workspace,
        agent,
        local_date,
        count(*)::integer as graded,
        count(score)::integer as scored,
        coalesce(sum(score), 0) as score_sum,
        avg(score) as mean_score,
        sum(evaluation_count)::integer as evaluations,
        count(*) filter (where is_problematic)::integer as problematic,
        count(*) filter (where review_status = 'pending')::integer as pending_review,
        min(agent_version) as oldest_agent_version
    from {{ ref('fct_objective_evaluations') }}
    where {{ in_batch('day') }}
    group by 1, 2, 3
),

coverage as (
    select workspace, agent, local_date, eligible from {{ ref('agg_grading_daily') }} where grader = 'objectives'
)

select counts.*, coalesce(coverage.eligible, 0) as eligible
from counts
left join coverage using (workspace, agent, local_date)
