select
    {{ trial_columns() }},
    configurations.contract_digest,
    configurations.is_current,
    configurations.frozen,
    totals.*
from {{ ref('stg_trial_configurations') }} as configurations
cross join lateral (
    select
        case_set,
        count(distinct case_id) filter (where status = 'finished')::integer as cases,
        count(*) filter (where status = 'finished')::integer as tasks,
        count(*) filter (where status = 'finished' and outcome = 'accepted')::integer as accepted,
        count(*) filter (where status = 'finished' and outcome = 'accepted_after_correction')::integer as corrected,
        count(*) filter (where status = 'finished' and outcome = 'rejected')::integer as rejected,
        count(*) filter (where status = 'finished' and is_provisional)::integer as provisional,
        count(*) filter (where status = 'finished' and abstained)::integer as abstentions,
        count(*) filter (where status = 'finished' and critical_errors <> '{}')::integer as critical_tasks,
        count(*) filter (where status = 'to_rerun')::integer as tasks_to_rerun,
        sum(attempts)::integer as attempts,
        sum(failed_attempts)::integer as failed_attempts,
        sum(attempts_of_unknown_cost)::integer as attempts_of_unknown_cost,
        sum(seconds)::double precision as seconds,
        sum(input_tokens)::bigint as input_tokens,
        sum(output_tokens)::bigint as output_tokens,
        sum(cost_usd)::double precision as cost_usd,
        sum(review_seconds)::double precision as review_seconds
    from {{ ref('fct_trial_tasks') }}
    where configuration_key = configurations.configuration_key
    group by case_set
) as totals
