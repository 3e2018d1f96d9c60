select
    workspace,
    agent,
    local_date,
    score_from,
    score_from + 10 as score_to,
    sum(scored)::integer as conversations
from {{ ref('sub_evaluations') }}
where score_from is not null and {{ in_batch('day') }}
group by workspace, agent, local_date, score_from
