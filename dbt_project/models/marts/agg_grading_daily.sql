select
    workspace,
    agent,
    local_date,
    grader,
    count(*)::integer as conversations,
    count(*) filter (where is_eligible)::integer as eligible,
    count(*) filter (where has_grade)::integer as graded,
    count(*) filter (where has_grade and is_stale)::integer as stale,
    count(*) filter (where status = 'waiting')::integer as waiting,
    count(*) filter (where status = 'skipped')::integer as skipped,
    count(*) filter (where status = 'failed')::integer as failed
from {{ ref('fct_grading_status') }}
where {{ in_batch('day') }}
group by workspace, agent, local_date, grader
