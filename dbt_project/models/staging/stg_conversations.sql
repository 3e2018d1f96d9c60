-- One row per changed conversation.
select
    conversations.*,
    workspaces.timezone
from {{ source('baremo_raw', 'conversations') }} as conversations
inner join {{ source('baremo_raw', 'workspaces') }} as workspaces on conversations.workspace = workspaces.name
where {{ in_batch('conversation') }}
