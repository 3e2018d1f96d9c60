select
    work.conversation_key,
    work.workspace,
    work.agent,
    conversations.conversation_id,
    work.part::date as local_date,
    work.status,
    work.reason,
    work.is_stale
from {{ ref('stg_work') }} as work
inner join {{ ref('stg_conversations') }} as conversations on work.conversation_key = conversations.conversation_key
where work.grader = 'quality' and conversations.is_test is not true
