with grades as (
    select * from {{ ref('int_current_objective_scores') }}
)

select
    grades.conversation_key,
    grades.workspace,
    grades.agent,
    grades.conversation_id,
    grades.channel,
    grades.local_date,
    results.item ->> 'objective' as objective,
    results.item ->> 'revision' as objective_revision,
    results.position::integer as objective_position,
    results.item ->> 'outcome' as outcome,
    (results.item ->> 'score')::integer as score,
    results.item ->> 'analysis' as analysis,
    jsonb_array_length(results.item -> 'evidence') as checked_citations,
    (results.item ->> 'dropped_citations')::integer as dropped_citations,
    grades.agent_version,
    grades.model
from grades
cross join lateral jsonb_array_elements(grades.result -> 'objectives') with ordinality as results (item, position)
