select
    {{ trial_columns() }},
    results.task_key,
    results.case_id,
    results.case_set,
    results.repetition,
    attempts.attempt,
    attempts.delivery,
    attempts.status,
    attempts.started_at,
    attempts.ended_at,
    attempts.seconds,
    attempts.output,
    attempts.error,
    attempts.input_tokens,
    attempts.output_tokens,
    attempts.cost_usd,
    results.decision,
    results.review_seconds
from {{ ref('stg_trial_configurations') }} as configurations
inner join {{ source('baremo_grading', 'trial_results') }} as results using (configuration_key)
inner join {{ source('baremo_grading', 'trial_attempts') }} as attempts using (task_key)
