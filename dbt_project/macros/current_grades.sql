{# The newest of each kind of grade in a conversation, with what every result mart shows. #}
{% macro current_grades(grades) %}
select
    grades.*,
    conversations.workspace,
    conversations.conversation_id,
    conversations.channel,
    conversations.visitor_id,
    conversations.visitor_name,
    (grades.last_read_at at time zone conversations.timezone)::date as local_date,
    newest.evaluation_count
from (
    -- A grade that a backfill made current again is a copy, and not another evaluation.
    select max(grade_id) as grade_id, count(distinct fingerprint)::integer as evaluation_count
    from {{ grades }}
    group by conversation_key, agent, grader, part
) as newest
inner join {{ grades }} as grades on newest.grade_id = grades.grade_id
inner join {{ ref('stg_conversations') }} as conversations
    on grades.conversation_key = conversations.conversation_key
where conversations.is_test is not true
{% endmacro %}
