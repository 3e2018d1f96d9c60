{% call(in_block) by_block('conversation') %}
select
    workspace,
    agent,
    local_date,
    grader,
    count(*) as conversations,
    count(*) filter (where is_eligible) as eligible,
    count(*) filter (where has_grade) as graded,
    count(*) filter (where has_grade and is_stale) as stale,
    count(*) filter (where status = 'waiting') as waiting,
    count(*) filter (where status = 'skipped') as skipped,
    count(*) filter (where status = 'failed') as failed
from {{ ref('fct_grading_status') }}
where {{ in_block }}
group by workspace, agent, local_date, grader
{% endcall %}
