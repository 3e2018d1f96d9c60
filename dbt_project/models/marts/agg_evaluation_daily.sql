with scores as (
    select
        workspace,
        agent,
        local_date,
        count(*) as graded,
        count(overall_score) as scored,
        sum(overall_score) as score_sum,
        min(agent_version) as oldest_agent_version
    from {{ ref('fct_evaluations') }}
    where {{ in_batch('day') }}
    group by workspace, agent, local_date
),

coverage as (
    select workspace, agent, local_date, eligible
    from {{ ref('agg_grading_daily') }}
    where grader = 'evaluation' and eligible > 0 and {{ in_batch('day') }}
)

select
    workspace,
    agent,
    local_date,
    coalesce(coverage.eligible, 0) as eligible,
    coalesce(scores.graded, 0)::integer as graded,
    coalesce(scores.scored, 0)::integer as scored,
    coalesce(scores.score_sum, 0) as score_sum,
    scores.score_sum / nullif(scores.scored, 0) as mean_score,
    scores.oldest_agent_version
from coverage
full join scores using (workspace, agent, local_date)
