with scores as (
    select
        workspace,
        agent,
        local_date,
        {{ sums(['graded', 'scored']) }},
        sum(score_sum order by block, score_from) as score_sum,
        min(oldest_agent_version) as oldest_agent_version
    from {{ ref('sub_evaluations') }}
    where {{ in_batch('day') }}
    group by workspace, agent, local_date
)

select
    workspace,
    agent,
    local_date,
    coalesce(coverage.eligible, 0) as eligible,
    coalesce(scores.graded, 0) as graded,
    coalesce(scores.scored, 0) as scored,
    coalesce(scores.score_sum, 0) as score_sum,
    scores.score_sum / nullif(scores.scored, 0) as mean_score,
    scores.oldest_agent_version
from {{ coverage('evaluation') }}
full join scores using (workspace, agent, local_date)
