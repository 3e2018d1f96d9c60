{% call(in_block) by_block('conversation') %}
select
    workspace,
    agent,
    local_date,
    -- Rounded first, so that a mean of 59.999999999999993 lands with 60. The top band includes 100.
    case when overall_score is not null then least(floor(round(overall_score::numeric, 6) / 10), 9)::integer * 10 end
        as score_from,
    count(*) as graded,
    count(overall_score) as scored,
    sum(overall_score order by conversation_key) as score_sum,
    min(agent_version) as oldest_agent_version
from {{ ref('fct_evaluations') }}
where {{ in_block }}
group by 1, 2, 3, 4
{% endcall %}
