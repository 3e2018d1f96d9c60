with counts as (
    select
        workspace,
        agent,
        local_date,
        criterion,
        criterion_revision,
        criterion_type,
        max_points,
        lower_is_better,
        min(criterion_position) as criterion_position,
        {{ sums(['graded', 'successes', 'failures', 'unknowns', 'scored', 'unscored', 'points_sum']) }},
        sum(score_sum order by block) as score_sum,
        {{ sums(['without_evidence', 'checked_citations', 'dropped_citations']) }}
    from {{ ref('sub_criteria') }}
    where {{ in_batch('day') }}
    group by 1, 2, 3, 4, 5, 6, 7, 8
)

select
    counts.*,
    coalesce(coverage.eligible, 0) as eligible,
    {{ rate_with_bounds('success_rate', 'successes', 'successes + failures') }},
    points_sum::double precision / nullif(scored, 0) as mean_points,
    score_sum / nullif(successes + failures + scored, 0) as mean_score
from counts
left join {{ coverage('evaluation') }} using (workspace, agent, local_date)
