with counts as (
    select
        workspace,
        agent,
        local_date,
        objective,
        objective_revision,
        min(objective_position) as objective_position,
        {{ sums(['graded', 'applied', 'met', 'partial', 'not_met', 'score_sum']) }}
    from {{ ref('sub_objectives') }}
    where {{ in_batch('day') }}
    group by 1, 2, 3, 4, 5
)

select
    counts.*,
    coalesce(coverage.eligible, 0) as eligible,
    {{ rate_with_bounds('success_rate', 'met', 'applied') }},
    score_sum::double precision / nullif(applied, 0) as mean_score
from counts
left join {{ coverage('objectives') }} using (workspace, agent, local_date)
