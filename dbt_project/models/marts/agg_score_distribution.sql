with bucketed as (
    select
        workspace,
        agent,
        local_date,
        -- Rounded first, so that a mean of 59.999999999999993 lands with 60. The top bucket includes 100.
        least(floor(round(overall_score::numeric, 6) / 10), 9)::integer * 10 as score_from
    from {{ ref('fct_evaluations') }}
    where overall_score is not null and {{ in_batch('day') }}
)

select
    workspace,
    agent,
    local_date,
    score_from,
    score_from + 10 as score_to,
    count(*)::integer as conversations
from bucketed
group by workspace, agent, local_date, score_from
