with citations as (
    select
        evaluations.*,
        'evaluation' as grader,
        item ->> 'criterion' as item,
        item ->> 'revision' as item_revision,
        citation.value as citation,
        citation.position
    from {{ ref('int_current_evaluations') }} as evaluations
    cross join lateral jsonb_array_elements(evaluations.result -> 'criteria') as item
    cross join lateral jsonb_array_elements(item -> 'evidence') with ordinality as citation (value, position)
)

select
    citations.conversation_key,
    citations.workspace,
    citations.agent,
    citations.conversation_id,
    citations.channel,
    citations.local_date,
    citations.grader,
    citations.item,
    citations.item_revision,
    citations.position::integer as citation_position,
    citations.citation ->> 'message_id' as message_id,
    -- Looked up now, since a late arrival renumbers the messages after it.
    (
        select messages.message_number from {{ source('baremo_raw', 'messages') }} as messages
        where messages.conversation_key = citations.conversation_key
            and messages.message_id = citations.citation ->> 'message_id'
    ) as message_number,
    citations.citation ->> 'source' as source,
    citations.citation ->> 'label' as source_label,
    citations.citation ->> 'quote' as quote,
    citations.model
from citations
