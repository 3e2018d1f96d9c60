{% call(in_block) by_block('conversation') %}
select
    workspace,
    agent,
    local_date,
    count(*) as graded,
    count(score) as scored,
    coalesce(sum(score order by conversation_key), 0) as score_sum,
    sum(evaluation_count) as evaluations,
    count(*) filter (where is_problematic) as problematic,
    count(*) filter (where review_status = 'pending') as pending_review,
    min(agent_version) as oldest_agent_version
from {{ ref('fct_objective_evaluations') }}
where {{ in_block }}
group by workspace, agent, local_date
{% endcall %}
