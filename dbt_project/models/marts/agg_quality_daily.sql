-- A day's result moves the six days after it, so an agent's days are redone together. Retention keeps them few.
with graded as (
    select
        workspace,
        agent,
        local_date,
        count(*)::integer as conversations,
        count(*) filter (where is_flagged)::integer as flagged,
        {% for check in ['answered', 'grounded', 'handoff', 'tone'] %}
        count(*) filter (where {{ check }} = 'pass')::integer as {{ check }}_passes,
        count(*) filter (where {{ check }} <> 'not_applicable')::integer as {{ check }}_applicable,
        {% endfor %}
        sum(score) as score_sum,
        avg(score) as score
    from {{ ref('fct_quality_results') }}
    where {{ in_batch('agent') }}
    group by 1, 2, 3
),

sampled as (
    select workspace, agent, local_date, count(*)::integer as sampled
    from {{ ref('fct_quality_samples') }}
    where {{ in_batch('agent') }}
    group by 1, 2, 3
),

weeks as (
    select
        *,
        avg(score) over week as score_7d,
        (count(*) over week)::integer as graded_days_7d
    from graded
    left join sampled using (workspace, agent, local_date)
    window week as (partition by workspace, agent order by local_date range interval '6 days' preceding)
)

select
    *,
    {{ rate_with_bounds('flagged_share', 'flagged', 'conversations') }},
    {% for check in ['answered', 'grounded', 'handoff', 'tone'] %}
    {{ rate_with_bounds(check ~ '_rate', check ~ '_passes', check ~ '_applicable') }},
    {% endfor %}
    {{ whole_score('score') }} as score_rounded,
    {{ quality_band('score') }} as band,
    {{ whole_score('score_7d') }} as score_7d_rounded,
    {{ quality_band('score_7d') }} as band_7d
from weeks
