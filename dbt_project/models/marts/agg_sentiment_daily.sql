with counts as (
    select
        workspace,
        agent,
        local_date,
        count(*)::integer as graded,
        count(*) filter (where was_frustrated)::integer as frustrated,
        count(*) filter (where frustration = 'high')::integer as highly_frustrated,
        {% for sentiment in ['very_negative', 'negative', 'neutral', 'positive', 'very_positive'] %}
        count(*) filter (where sentiment = '{{ sentiment }}')::integer as {{ sentiment }}{{ ',' if not loop.last }}
        {% endfor %}
    from {{ ref('fct_conversation_sentiment') }}
    -- One that only the live check has seen is frustrated by selection, and would raise the share.
    where sentiment is not null and {{ in_batch('day') }}
    group by 1, 2, 3
),

coverage as (
    select workspace, agent, local_date, eligible from {{ ref('agg_grading_daily') }} where grader = 'sentiment'
)

select
    counts.*,
    greatest(coverage.eligible, counts.graded) as eligible,
    {{ rate_with_bounds('frustrated_share', 'frustrated', 'graded') }}
from counts
left join coverage using (workspace, agent, local_date)
