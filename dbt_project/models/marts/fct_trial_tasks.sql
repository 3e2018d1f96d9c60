select
    {{ trial_columns() }},
    results.task_key,
    results.case_id,
    results.case_set,
    results.repetition,
    results.is_real,
    results.status,
    results.outcome,
    results.is_provisional,
    results.reviewer,
    results.abstained,
    results.findings,
    results.critical_errors,
    results.attempts,
    results.failed_attempts,
    results.attempts_of_unknown_cost,
    results.seconds,
    results.input_tokens,
    results.output_tokens,
    results.cost_usd,
    results.review_seconds
from {{ ref('stg_trial_configurations') }} as configurations
inner join {{ source('baremo_grading', 'trial_results') }} as results using (configuration_key)
