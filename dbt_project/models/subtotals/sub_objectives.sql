{% call(in_block) by_block('conversation') %}
select
    workspace,
    agent,
    local_date,
    objective,
    objective_revision,
    min(objective_position) as objective_position,
    count(*) as graded,
    count(score) as applied,
    count(*) filter (where outcome = 'met') as met,
    count(*) filter (where outcome = 'partial') as partial,
    count(*) filter (where outcome = 'not_met') as not_met,
    coalesce(sum(score), 0) as score_sum
from {{ ref('fct_objective_results') }}
where {{ in_block }}
group by 1, 2, 3, 4, 5
{% endcall %}
