select
    conversation_key,
    workspace,
    agent,
    conversation_id,
    channel,
    local_date,
    visitor_name,
    score,
    (result ->> 'is_problematic')::boolean as is_problematic,
    case
        when (result ->> 'is_problematic')::boolean then case when is_reviewed then 'reviewed' else 'pending' end
    end as review_status,
    result ->> 'summary' as summary,
    result -> 'strengths' as strengths,
    result -> 'weaknesses' as weaknesses,
    result -> 'recommendations' as recommendations,
    evaluation_count,
    agent_version,
    model,
    fingerprint,
    is_truncated,
    graded_at
from {{ ref('int_current_objective_scores') }}
