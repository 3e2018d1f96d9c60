with quality as (
    select distinct on (conversation_key, agent) * from {{ ref('fct_quality_results') }}
    where {{ in_batch('conversation') }}
    order by conversation_key, agent, local_date desc
),

costs as (
    select conversation_key, sum(cost_usd) as cost_usd from {{ ref('fct_judge_calls') }}
    where {{ in_batch('conversation') }}
    group by conversation_key
),

statuses as (
    select
        conversation_key,
        agent,
        {% for grader in ['evaluation', 'objectives', 'sentiment', 'quality'] %}
        min(status) filter (where grader = '{{ grader }}') as {{ grader }}_status{{ ',' if not loop.last }}
        {% endfor %}
    from {{ ref('fct_grading_status') }}
    where {{ in_batch('conversation') }}
    group by conversation_key, agent
)

select
    conversation_key,
    conversations.workspace,
    agent,
    conversations.conversation_id,
    conversations.channel,
    conversations.visitor_name,
    (conversations.last_message_at at time zone conversations.timezone)::date as local_date,
    conversations.last_message_at,
    conversations.message_count,
    evaluations.overall_score as evaluation_score,
    objectives.score as objectives_score,
    objectives.is_problematic,
    objectives.review_status,
    sentiment.sentiment,
    sentiment.frustration,
    quality.score as quality_score,
    quality.is_flagged,
    statuses.evaluation_status,
    statuses.objectives_status,
    statuses.sentiment_status,
    statuses.quality_status,
    coalesce(costs.cost_usd, 0)::numeric(20, 10) as cost_usd
from {{ ref('stg_conversations') }} as conversations
left join {{ ref('fct_evaluations') }} as evaluations using (conversation_key, agent)
left join {{ ref('fct_objective_evaluations') }} as objectives using (conversation_key, agent)
left join {{ ref('fct_conversation_sentiment') }} as sentiment using (conversation_key, agent)
left join quality using (conversation_key, agent)
left join statuses using (conversation_key, agent)
left join costs using (conversation_key)
