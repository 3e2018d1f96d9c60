{{ config(meta={'dagster': {'ref': {'name': 'fct_grading_status'}}}) }}

select conversation_key
from {{ ref('dim_conversations') }} as conversations
where {{ in_batch('conversation') }}
    and not exists (
        select from {{ ref('fct_grading_status') }} as status
        where status.conversation_key = conversations.conversation_key and status.grader = 'evaluation'
    )
