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
        count(*)::integer as graded,
        count(*) filter (where outcome = 'success')::integer as successes,
        count(*) filter (where outcome = 'failure')::integer as failures,
        count(*) filter (where outcome = 'unknown')::integer as unknowns,
        count(*) filter (where outcome = 'scored')::integer as scored,
        count(*) filter (where outcome = 'unscored')::integer as unscored,
        coalesce(sum(points), 0)::integer as points_sum,
        coalesce(sum(score), 0) as score_sum,
        count(*) filter (where score is not null and checked_citations = 0)::integer as without_evidence,
        sum(checked_citations)::integer as checked_citations,
        sum(dropped_citations)::integer as dropped_citations
    from {{ ref('fct_criterion_results') }}
    where {{ in_batch('day') }}
    group by 1, 2, 3, 4, 5, 6, 7, 8
),

coverage as (
    select workspace, agent, local_date, eligible from {{ ref('agg_grading_daily') }} where grader = 'evaluation'
)

select
    counts.*,
    coalesce(coverage.eligible, 0) as eligible,
    {{ rate_with_bounds('success_rate', 'successes', 'successes + failures') }},
    points_sum::double precision / nullif(scored, 0) as mean_points,
    score_sum / nullif(successes + failures + scored, 0) as mean_score
from counts
left join coverage using (workspace, agent, local_date)
