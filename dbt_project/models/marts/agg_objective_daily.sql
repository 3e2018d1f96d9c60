with counts as (
    select
        workspace,
        agent,
        local_date,
        objective,
        objective_revision,
        min(objective_position) as objective_position,
        count(*)::integer as graded,
        count(score)::integer as applied,
        count(*) filter (where outcome = 'met')::integer as met,
        count(*) filter (where outcome = 'partial')::integer as partial,
        count(*) filter (where outcome = 'not_met')::integer as not_met,
        coalesce(sum(score), 0)::integer as score_sum
    from {{ ref('fct_objective_results') }}
    where {{ in_batch('day') }}
    group by 1, 2, 3, 4, 5
),

coverage as (
    select workspace, agent, local_date, eligible from {{ ref('agg_grading_daily') }} where grader = 'objectives'
)

select
    counts.*,
    coalesce(coverage.eligible, 0) as eligible,
    {{ rate_with_bounds('success_rate', 'met', 'applied') }},
    score_sum::double precision / nullif(applied, 0) as mean_score
from counts
left join coverage using (workspace, agent, local_date)
