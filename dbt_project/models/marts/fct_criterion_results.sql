with evaluations as (
    select * from {{ ref('int_current_evaluations') }}
)

select
    evaluations.conversation_key,
    evaluations.workspace,
    evaluations.agent,
    evaluations.conversation_id,
    evaluations.channel,
    evaluations.local_date,
    results.criterion,
    results.revision as criterion_revision,
    results.position::integer as criterion_position,
    results.type as criterion_type,
    results.about,
    results.lower_is_better,
    results.outcome,
    results.points,
    results.max_points,
    case
        when results.points is null then results.outcome
        when results.max_points = 100 then results.points::text
        else results.points || ' / ' || results.max_points
    end as result_label,
    results.score,
    results.reliability,
    results.reasoning,
    jsonb_array_length(results.evidence) as checked_citations,
    results.dropped_citations,
    evaluations.agent_version,
    evaluations.model
from evaluations
cross join lateral rows from (
    jsonb_to_recordset(evaluations.result -> 'criteria') as (
        criterion text, revision text, type text, about text, lower_is_better boolean, outcome text,
        points integer, max_points integer, score double precision, reliability text, reasoning text,
        evidence jsonb, dropped_citations integer
    )
) with ordinality as results (
    criterion, revision, type, about, lower_is_better, outcome,
    points, max_points, score, reliability, reasoning, evidence, dropped_citations, position
)
