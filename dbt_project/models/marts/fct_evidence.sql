with items as (
    {% for model, list, name in [
        ('int_current_evaluations', 'criteria', 'criterion'),
        ('int_current_objective_scores', 'objectives', 'objective'),
    ] %}
    select
        conversation_key, workspace, agent, conversation_id, channel, local_date, grader, model,
        item ->> '{{ name }}' as item,
        item ->> 'revision' as item_revision,
        item -> 'evidence' as evidence
    from {{ ref(model) }}
    cross join lateral jsonb_array_elements(result -> '{{ list }}') as item
    {{ 'union all' if not loop.last }}
    {% endfor %}
)

select
    items.conversation_key,
    items.workspace,
    items.agent,
    items.conversation_id,
    items.channel,
    items.local_date,
    items.grader,
    items.item,
    items.item_revision,
    citations.position::integer as citation_position,
    citations.citation ->> 'message_id' as message_id,
    {{ message_number('items.conversation_key', "citations.citation ->> 'message_id'") }} as message_number,
    citations.citation ->> 'source' as source,
    citations.citation ->> 'label' as source_label,
    citations.citation ->> 'quote' as quote,
    items.model
from items
cross join lateral jsonb_array_elements(items.evidence) with ordinality as citations (citation, position)
