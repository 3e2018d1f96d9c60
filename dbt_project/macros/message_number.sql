{# Looked up at each refresh, since a late arrival renumbers the messages after it. #}
{% macro message_number(conversation_key, message_id) -%}
    (
        select messages.message_number from {{ source('baremo_raw', 'messages') }} as messages
        where messages.conversation_key = {{ conversation_key }} and messages.message_id = {{ message_id }}
    )
{%- endmacro %}
