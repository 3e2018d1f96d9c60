with counts as (
    select
        workspace,
        agent,
        local_date,
        {% for sentiment in ['very_negative', 'negative', 'neutral', 'positive', 'very_positive'] %}
        coalesce(sum(graded) filter (where sentiment = '{{ sentiment }}'), 0)::integer as {{ sentiment }},
        {% endfor %}
        {{ sums(['graded', 'frustrated', 'highly_frustrated']) }}
    from {{ ref('sub_sentiment') }}
    where {{ in_batch('day') }}
    group by workspace, agent, local_date
)

select
    counts.*,
    greatest(coverage.eligible, counts.graded) as eligible,
    {{ rate_with_bounds('frustrated_share', 'frustrated', 'graded') }}
from counts
left join {{ coverage('sentiment') }} using (workspace, agent, local_date)
