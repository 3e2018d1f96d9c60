{% set item = 'workspace, agent, grader, item, item_revision' %}
{% set cells = {
    'true_yes': 'y = 1 and f = 1', 'false_no': 'y = 1 and f = 0',
    'false_yes': 'y = 0 and f = 1', 'true_no': 'y = 0 and f = 0',
    'only_label_yes': 'y = 1 and f is null', 'only_label_no': 'y = 0 and f is null',
    'only_judge_yes': 'y is null and f = 1', 'only_judge_no': 'y is null and f = 0',
} %}

with labels as (
    select *, baremo_grading.value_of(label, null) as y, baremo_grading.value_of(verdict, null) as f
    from {{ ref('fct_labels') }}
    where is_random and is_current_verdict and max_points is null and {{ in_batch('agent') }}
),

labelled_days as (
    select
        {{ item }},
        local_date,
        {% for cell, condition in cells.items() %}
        count(*) filter (where {{ condition }}) as {{ cell }},
        {% endfor %}
        count(f) as labelled
    from labels
    group by {{ item }}, local_date
),

-- Labels say nothing of the days before the first of them, or after the last.
spans as (
    select {{ item }}, period, min(local_date) as first_date, max(local_date) as last_date
    from labelled_days
    cross join lateral (values ('all'), (to_char(local_date, 'YYYY-MM'))) as periods (period)
    group by {{ item }}, period
),

days as (
    select
        *,
        abs(
            sum(coalesce(labelled, 0)) over so_far / nullif(sum(labelled) over whole, 0)
            - (sum(judge_yes + judge_no) over so_far)::numeric / nullif(sum(judge_yes + judge_no) over whole, 0)
        ) as gap
    from spans
    inner join {{ ref('int_item_days') }} using ({{ item }})
    left join labelled_days using ({{ item }}, local_date)
    where local_date between first_date and last_date
    window whole as (partition by {{ item }}, period), so_far as (whole order by local_date)
),

counts as (
    select
        {{ item }},
        period,
        first_date,
        last_date,
        sum(judge_yes + judge_no)::integer as judged,
        sum(judge_yes)::integer as judge_yes,
        {% for cell in cells %}
        sum({{ cell }})::integer as {{ cell }},
        {% endfor %}
        sum(true_yes + false_no + only_label_yes)::integer as label_yes,
        sum(true_yes + false_no + only_label_yes + false_yes + true_no + only_label_no)::integer as labels,
        -- Kolmogorov and Smirnov's test, at 1 in 1,000. Labels heaped on some days are no sample of the period.
        coalesce(max(gap) * sqrt(sum(labelled)) <= 1.95, true) as is_evenly_sampled
    from days
    group by {{ item }}, period, first_date, last_date
)

select
    {{ item }},
    period,
    first_date,
    last_date,
    judged,
    judge_yes,
    {{ rate_with_bounds('judge_rate', 'judge_yes', 'judged') }},
    labels,
    label_yes,
    {{ rate_with_bounds('label_rate', 'label_yes', 'labels') }},
    is_evenly_sampled,
    corrected.rate as corrected_rate,
    corrected.low as corrected_rate_low,
    corrected.high as corrected_rate_high,
    corrected.effective_labels
from counts
left join lateral baremo_analytics.corrected_rate(
    true_yes, false_no, false_yes, true_no,
    judge_yes - true_yes - false_yes - only_judge_yes,
    judged - judge_yes - false_no - true_no - only_judge_no,
    only_label_yes, only_label_no, only_judge_yes, only_judge_no
) as corrected on is_evenly_sampled
