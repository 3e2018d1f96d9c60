with grades as (
    select * from {{ ref('int_current_sentiment_scores') }}
),

rated as (
    select * from grades where grader = 'sentiment'
),

-- A live sign of frustration stands until its message has been rated.
live as (
    select distinct on (grades.conversation_key) grades.*
    from grades
    left join rated on grades.conversation_key = rated.conversation_key
    where grades.grader = 'frustration'
        and (grades.result ->> 'is_frustrated')::boolean
        and not coalesce(rated.result -> 'messages', '[]') @> jsonb_build_array(jsonb_build_object('message_id', grades.part))
    order by grades.conversation_key, grades.last_read_at
),

joined as (
    select
        conversation_key,
        {% for column in ['workspace', 'agent', 'conversation_id', 'channel', 'local_date', 'model'] %}
        coalesce(live.{{ column }}, rated.{{ column }}) as {{ column }},
        {% endfor %}
        rated.result ->> 'sentiment' as sentiment,
        case when live.part is null then rated.result ->> 'frustration' else 'high' end as frustration,
        coalesce(live.part, rated.result ->> 'worst_message_id') as worst_message_id,
        live.part is not null as is_live
    from rated
    full join live using (conversation_key)
)

select
    *,
    frustration in ('moderate', 'high') as was_frustrated,
    {{ message_number('joined.conversation_key', 'joined.worst_message_id') }} as worst_message_number
from joined
