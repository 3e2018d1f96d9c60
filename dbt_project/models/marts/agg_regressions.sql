{% set item = 'workspace, agent, grader, item, item_revision' %}

with days as (
    select {{ item }}, local_date, failures, total from {{ ref('int_item_days') }}
    union all
    -- A fall that is spread over the four checks may show in none of them alone.
    select workspace, agent, 'quality', 'all checks', '', local_date, flagged, conversations
    from {{ ref('agg_quality_daily') }}
    where {{ in_batch('agent') }}
),

series as (
    select
        {{ item }},
        array_agg(local_date order by local_date) as days,
        array_agg(failures::double precision order by local_date) as failed,
        array_agg(total::double precision order by local_date) as totals
    from days
    where total > 0
    group by {{ item }}
),

found as (
    select
        {{ item }},
        fell_on,
        detected_on,
        baseline_total::integer as baseline_total,
        greatest(baseline_total - greatest(baseline_failures, 0), 0) as baseline_good,
        total::integer as total,
        total - failures as good
    from series
    cross join lateral baremo_analytics.falls(days, failed, totals)
)

select
    *,
    {{ rate_with_bounds('baseline_rate', 'baseline_good', 'baseline_total') }},
    {{ rate_with_bounds('rate', 'good', 'total') }}
from found
