{% call(in_block) by_block('conversation') %}
select
    workspace,
    agent,
    local_date,
    sentiment,
    count(*) as graded,
    count(*) filter (where was_frustrated) as frustrated,
    count(*) filter (where frustration = 'high') as highly_frustrated
from {{ ref('fct_conversation_sentiment') }}
-- One that only the live check has seen is frustrated by selection, and would raise the share.
where sentiment is not null and {{ in_block }}
group by workspace, agent, local_date, sentiment
{% endcall %}
