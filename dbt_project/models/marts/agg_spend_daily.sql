select
    workspace,
    agent,
    local_date,
    grader,
    model,
    {{ sums(['calls', 'failed_calls', 'calls_of_unknown_cost']) }},
    sum(input_tokens)::bigint as input_tokens,
    sum(output_tokens)::bigint as output_tokens,
    sum(cost_usd)::numeric(20, 10) as cost_usd,
    sum(budget_used_usd)::numeric(20, 10) as budget_used_usd
from {{ ref('sub_calls') }}
where {{ in_batch('day') }}
group by workspace, agent, local_date, grader, model
