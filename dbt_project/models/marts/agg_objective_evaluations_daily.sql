with counts as (
    select
        workspace,
        agent,
        local_date,
        {{ sums(['graded', 'scored', 'evaluations', 'problematic', 'pending_review']) }},
        sum(score_sum order by block) as score_sum,
        min(oldest_agent_version) as oldest_agent_version
    from {{ ref('sub_objective_evaluations') }}
    where {{ in_batch('day') }}
    group by workspace, agent, local_date
)

select counts.*, score_sum / nullif(scored, 0) as mean_score, coalesce(coverage.eligible, 0) as eligible
from counts
left join {{ coverage('objectives') }} using (workspace, agent, local_date)
