select
    conversation_key,
    workspace,
    agent,
    conversation_id,
    channel,
    part::date as local_date,
    score,
    {% for check in ['answered', 'grounded', 'handoff', 'tone'] %}
    result #>> '{checks,{{ check }},verdict}' as {{ check }},
    {% endfor %}
    result -> 'flag' <> 'null' as is_flagged,
    result #>> '{flag,reason}' as reason,
    result #>> '{flag,what_happened}' as what_happened,
    result #>> '{flag,should_have}' as should_have,
    {{ message_number('grades.conversation_key', "grades.result #>> '{flag,message_id}'") }} as wrong_message_number,
    agent_version,
    model,
    is_truncated,
    graded_at
from {{ ref('int_current_quality_samples') }} as grades
