-- One row per changed agent, day and thing that is judged: a criterion's or objective's revision, or a check.
-- `failures` of `total` is the share that went badly, which for points is the share that was not earned.
select
    workspace, agent, local_date, 'evaluation' as grader, criterion as item, criterion_revision as item_revision,
    max_points, successes as judge_yes, failures as judge_no,
    successes + failures + scored - score_sum / 100 as failures, successes + failures + scored as total
from {{ ref('agg_criterion_daily') }}
where {{ in_batch('agent') }}
union all
select
    workspace, agent, local_date, 'objectives', objective, objective_revision,
    null, met, applied - met, applied - met, applied
from {{ ref('agg_objective_daily') }}
where {{ in_batch('agent') }}
union all
select
    workspace, agent, local_date, 'quality', item, '',
    null, passes, applicable - passes, applicable - passes, applicable
from {{ ref('agg_quality_daily') }}
cross join lateral (
    values
    {% for check in ['answered', 'grounded', 'handoff', 'tone'] %}
    ('{{ check }}', {{ check }}_passes, {{ check }}_applicable){{ ',' if not loop.last }}
    {% endfor %}
) as checks (item, passes, applicable)
where {{ in_batch('agent') }}
