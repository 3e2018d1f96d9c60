{% call(in_block) by_block('conversation') %}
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
    count(*) as graded,
    count(*) filter (where outcome = 'success') as successes,
    count(*) filter (where outcome = 'failure') as failures,
    count(*) filter (where outcome = 'unknown') as unknowns,
    count(*) filter (where outcome = 'scored') as scored,
    count(*) filter (where outcome = 'unscored') as unscored,
    coalesce(sum(points), 0) as points_sum,
    coalesce(sum(score order by conversation_key), 0) as score_sum,
    count(*) filter (where score is not null and checked_citations = 0) as without_evidence,
    sum(checked_citations) as checked_citations,
    sum(dropped_citations) as dropped_citations
from {{ ref('fct_criterion_results') }}
where {{ in_block }}
group by 1, 2, 3, 4, 5, 6, 7, 8
{% endcall %}
