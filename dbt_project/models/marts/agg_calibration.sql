{% set item = 'workspace, agent, grader, item, item_revision' %}
{# With fewer, a judge's hit rate on either side is hardly known at all. #}
{% set fewest_labels, fewest_of_each = 30, 10 %}

with labels as (
    select * from {{ ref('fct_labels') }} where is_latest and {{ in_batch('agent') }}
),

items as (
    select {{ item }}, max(max_points) as max_points, sum(unjudged)::integer as labels_without_verdict
    from (
        select {{ item }}, max_points, 0 as unjudged from {{ ref('int_item_days') }}
        union all
        select {{ item }}, max_points, (model is null)::integer from labels
    ) as known
    group by {{ item }}
),

judges as (
    select
        {{ item }},
        model,
        count(*) filter (where is_random) as random_labels,
        array_agg(label order by conversation_key) as label_list,
        array_agg(verdict order by conversation_key) as verdict_list
    from labels
    where model is not null
    group by {{ item }}, model
),

measured as (
    select
        items.*,
        judges.model,
        coalesce(judges.random_labels, 0)::integer as random_labels,
        agreement.*,
        greatest({{ fewest_of_each }} - agreement.positives, 0) as positives_needed,
        greatest({{ fewest_of_each }} - agreement.negatives, 0) as negatives_needed
    from items
    left join judges using ({{ item }})
    cross join lateral baremo_analytics.agreement(judges.label_list, judges.verdict_list, items.max_points) as agreement
)

select
    *,
    {{ rate_with_bounds('sensitivity', 'true_positives', 'positives') }},
    {{ rate_with_bounds('specificity', 'true_negatives', 'negatives') }},
    greatest({{ fewest_labels }} - labels, positives_needed + negatives_needed) as labels_needed
from measured
