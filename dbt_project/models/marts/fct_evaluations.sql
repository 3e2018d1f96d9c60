select
    conversation_key,
    workspace,
    agent,
    conversation_id,
    channel,
    local_date,
    visitor_id,
    visitor_name,
    score as overall_score,
    result ->> 'summary' as summary,
    evaluation_count,
    agent_version,
    model,
    template_digest,
    is_truncated,
    jsonb_array_length(jsonb_path_query_array(result, '$.files[*] ? (@.problem != null)')) as unread_files,
    graded_at
from {{ ref('int_current_evaluations') }}
