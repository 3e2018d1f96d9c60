select
    calls.call_id,
    calls.conversation_key,
    calls.workspace,
    calls.agent,
    conversations.conversation_id,
    conversations.channel,
    (calls.called_at at time zone workspaces.timezone)::date as local_date,
    calls.called_at,
    calls.grader,
    calls.provider,
    calls.model,
    calls.outcome,
    calls.input_tokens,
    calls.output_tokens,
    calls.cache_read_tokens,
    calls.cache_write_tokens,
    calls.cost_usd,
    calls.reserved_usd,
    calls.seconds,
    calls.batch_call is not null as is_batch
from {{ ref('stg_judge_calls') }} as calls
inner join {{ source('baremo_raw', 'workspaces') }} as workspaces on calls.workspace = workspaces.name
left join {{ source('baremo_raw', 'conversations') }} as conversations
    on calls.conversation_key = conversations.conversation_key
