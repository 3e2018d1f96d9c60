{% set unit = 'conversation_key, agent, grader, item, item_revision' %}

with labels as (
    select distinct on ({{ unit }}, is_random)
        *, label_number = max(label_number) over (partition by {{ unit }}) as is_latest
    from baremo_grading.labels  -- Not a source, which Dagster would show as an asset that nothing makes.
    where {{ in_batch('conversation') }}
    order by {{ unit }}, is_random, label_number desc
),

grades as (
    select *, grade_id = max(grade_id) over (partition by conversation_key, agent, grader, part) as is_newest
    from (
        {% for name in ['evaluations', 'objective_scores', 'quality_samples'] %}
        select grade_id, conversation_key, agent, grader, part, model, last_read_at, result
        from {{ source('baremo_grading', name) }} where conversation_key in (select conversation_key from labels)
        {{ 'union all' if not loop.last }}
        {% endfor %}
    ) as every_grade
),

-- Each judge's last word on what the person read, whether or not a regrade has replaced it since.
verdicts as (
    select distinct on (label_number, model)
        label_number, model, verdict, reasoning, part, last_read_at,
        is_newest and row_number() over (partition by label_number order by part desc, grade_id desc) = 1 as is_current
    from grades
    cross join lateral baremo_grading.verdicts_of(grades.grader, grades.result)
    inner join labels using ({{ unit }})
    where last_read_at <= read_up_to
    order by label_number, model, part desc, grade_id desc
)

select
    conversation_key,
    labels.workspace,
    labels.agent,
    conversations.conversation_id,
    conversations.channel,
    coalesce(
        nullif(verdicts.part, '')::date,
        (coalesce(verdicts.last_read_at, labels.read_up_to) at time zone conversations.timezone)::date
    ) as local_date,
    labels.grader,
    labels.item,
    labels.item_revision,
    labels.max_points,
    labels.label,
    labels.is_random,
    labels.is_latest,
    labels.labeller,
    labels.labelled_at,
    verdicts.model,
    verdicts.verdict,
    verdicts.reasoning,
    coalesce(verdicts.is_current, false) as is_current_verdict,
    labels.label = verdicts.verdict as agrees
from labels
inner join {{ ref('stg_conversations') }} as conversations using (conversation_key)
left join verdicts using (label_number)
where conversations.is_test is not true
