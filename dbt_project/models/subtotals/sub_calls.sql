{% call(in_block) by_block('call') %}
select
    workspace,
    agent,
    local_date,
    grader,
    model,
    count(*) as calls,
    count(*) filter (where outcome <> 'answered') as failed_calls,
    count(*) filter (where cost_usd is null) as calls_of_unknown_cost,
    coalesce(sum(input_tokens), 0) as input_tokens,
    coalesce(sum(output_tokens), 0) as output_tokens,
    coalesce(sum(cost_usd), 0)::numeric(20, 10) as cost_usd,
    coalesce(sum(coalesce(cost_usd, reserved_usd)), 0)::numeric(20, 10) as budget_used_usd
from {{ ref('fct_judge_calls') }}
where {{ in_block }}
group by workspace, agent, local_date, grader, model
{% endcall %}
