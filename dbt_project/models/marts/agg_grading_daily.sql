select
    workspace,
    agent,
    local_date,
    grader,
    {{ sums(['conversations', 'eligible', 'graded', 'stale', 'waiting', 'skipped', 'failed']) }}
from {{ ref('sub_statuses') }}
where {{ in_batch('day') }}
group by workspace, agent, local_date, grader
