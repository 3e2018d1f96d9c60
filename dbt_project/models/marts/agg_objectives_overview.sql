with days as (
    select workspace, agent, local_date from {{ ref('agg_grading_daily') }}
    where grader = 'objectives' and eligible > 0 and {{ in_batch('agent') }}
    union
    select workspace, agent, local_date from {{ ref('fct_learnings') }}
    where status = 'pending' and conversations > 0 and {{ in_batch('agent') }}
),

periods as (
    select distinct
        days.workspace,
        days.agent,
        units.period,
        date_trunc(units.period, days.local_date)::date as period_start,
        (date_trunc(units.period, days.local_date) + ('1 ' || units.period)::interval)::date - 1 as period_end
    from days
    cross join (values ('week'), ('month')) as units (period)
),

{% set in_period -%}
    (workspace, agent) = (periods.workspace, periods.agent)
    and local_date between periods.period_start and periods.period_end
{%- endset %}

totals as (
    select periods.*, coverage.*, conversations.*, objectives.*, learnings.*
    from periods
    cross join lateral (
        select coalesce(sum(eligible), 0)::integer as eligible
        from {{ ref('agg_grading_daily') }} where grader = 'objectives' and {{ in_period }}
    ) as coverage
    cross join lateral (
        select
            coalesce(sum(graded), 0)::integer as graded,
            coalesce(sum(scored), 0)::integer as scored,
            coalesce(sum(score_sum), 0) as score_sum,
            coalesce(sum(evaluations), 0)::integer as evaluations,
            coalesce(sum(problematic), 0)::integer as problematic,
            coalesce(sum(pending_review), 0)::integer as pending_review
        from {{ ref('agg_objective_evaluations_daily') }} where {{ in_period }}
    ) as conversations
    cross join lateral (
        select coalesce(sum(met), 0)::integer as objectives_met, coalesce(sum(applied), 0)::integer as objectives_applied
        from {{ ref('agg_objective_daily') }} where {{ in_period }}
    ) as objectives
    cross join lateral (
        select count(*)::integer as pending_learnings
        from {{ ref('fct_learnings') }} where status = 'pending' and conversations > 0 and {{ in_period }}
    ) as learnings
)

select
    *,
    score_sum / nullif(scored, 0) as mean_score,
    objectives_met::double precision / nullif(objectives_applied, 0) as success_rate,
    -- One conversation's objectives are not independent, so the interval counts conversations.
    {{ bounds('success_rate', 'objectives_met::double precision * scored / nullif(objectives_applied, 0)', 'scored') }}
from totals
