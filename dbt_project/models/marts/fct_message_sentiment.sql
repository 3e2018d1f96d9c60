select
    grades.conversation_key,
    grades.workspace,
    grades.agent,
    grades.conversation_id,
    grades.channel,
    grades.local_date,
    ratings.message_id,
    {{ message_number('grades.conversation_key', 'ratings.message_id') }} as message_number,
    ratings.sentiment,
    ratings.frustration,
    ratings.message_id = grades.result ->> 'worst_message_id' as is_worst_moment,
    grades.model
from {{ ref('int_current_sentiment_scores') }} as grades
cross join lateral jsonb_to_recordset(grades.result -> 'messages')
    as ratings (message_id text, sentiment text, frustration text)
where grades.grader = 'sentiment'
