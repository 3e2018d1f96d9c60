{#
    The statistics, as SQL functions that dbt keeps beside the marts. The marts, the commands, the
    simulations in the tests and an analyst's own roll-ups all call these same ones.
#}
{% macro create_statistics() %}
{% set z = 1.959963984540054 %}

-- Wilson's 95% interval. Null when the total is 0.
create or replace function baremo_analytics.rate_low(hits double precision, total double precision)
returns double precision language sql immutable parallel safe as $$
    select case when total > 0 then
        case when hits <= 0 then 0 else
            (hits + {{ z * z / 2 }} - {{ z }} * sqrt(hits * (1 - hits / total) + {{ z * z / 4 }})) / (total + {{ z * z }})
        end
    end
$$;

create or replace function baremo_analytics.rate_high(hits double precision, total double precision)
returns double precision language sql immutable parallel safe as $$
    select 1 - baremo_analytics.rate_low(total - hits, total)
$$;

-- PPI++ (Angelopoulos, Duchi and Zrnic): the labels' rate, moved by how far the judge's rate on the labelled
-- conversations is from its rate on the rest. The last four counts are labelled conversations in which only
-- one of the two took a side, so that neither one's abstentions bias the result.
create or replace function baremo_analytics.corrected_rate(
    true_yes double precision, false_no double precision, false_yes double precision, true_no double precision,
    unlabelled_yes double precision, unlabelled_no double precision,
    only_label_yes double precision default 0, only_label_no double precision default 0,
    only_judge_yes double precision default 0, only_judge_no double precision default 0,
    out rate double precision, out low double precision, out high double precision,
    out effective_labels double precision
) language plpgsql immutable parallel safe as $$
declare
    pairs float := true_yes + false_no + false_yes + true_no;
    label_yes float := true_yes + false_no + only_label_yes;
    judge_yes float := true_yes + false_yes + only_judge_yes;
    labels float := pairs + only_label_yes + only_label_no;
    verdicts float := pairs + only_judge_yes + only_judge_no;
    unlabelled float := unlabelled_yes + unlabelled_no;
    judged float := verdicts + unlabelled;
    y float; f float; spread float; covariance float; weight float;
begin
    if labels = 0 then
        return;
    end if;
    rate := label_yes / labels;
    effective_labels := labels;
    if pairs > 0 and unlabelled > 0 and judge_yes + unlabelled_yes not in (0, judged) then
        y := rate;
        f := judge_yes / verdicts;
        spread := (judge_yes + unlabelled_yes) * (1 - (judge_yes + unlabelled_yes) / judged) / (judged - 1);
        covariance := (true_yes - f * (true_yes + false_no) - y * (true_yes + false_yes) + pairs * y * f) / labels;
        weight := least(greatest(covariance / (spread * (1 + verdicts / unlabelled)), 0), 1);
        rate := least(greatest(y + weight * (unlabelled_yes / unlabelled - f), 0), 1);

        -- The usual normal interval covers too little near 0 and 1. This one is Wilson's, on the number of labels
        -- that would be as precise alone. That number is found with one imagined pair in each of the four cells,
        -- so that a judge who has not yet been seen to err is not taken to be perfect.
        y := (label_yes + 2) / (labels + 4);
        f := (judge_yes + 2) / (verdicts + 4);
        covariance := (
            true_yes + 1 - f * (true_yes + false_no + 2) - y * (true_yes + false_yes + 2) + (pairs + 4) * y * f
        ) / (labels + 4);
        effective_labels := y * (1 - y) / (
            y * (1 - y) / labels - 2 * weight * covariance / verdicts
            + weight ^ 2 * (f * (1 - f) / verdicts + spread / unlabelled)
        );
    end if;
    low := baremo_analytics.rate_low(rate * effective_labels, effective_labels);
    high := baremo_analytics.rate_high(rate * effective_labels, effective_labels);
end $$;

-- How far verdicts agree with labels, pair by pair. Points are a "yes" above half of their maximum.
create or replace function baremo_analytics.agreement(label_list text[], verdict_list text[], max_points integer)
returns table (
    labels integer, agreed integer, agreement double precision,
    agreement_low double precision, agreement_high double precision,
    positives integer, true_positives integer, negatives integer, true_negatives integer,
    balanced_accuracy double precision, balanced_accuracy_low double precision, balanced_accuracy_high double precision,
    kappa double precision, mean_points_error double precision, confusion jsonb
) language sql immutable parallel safe as $$
    with cells as (
        select label, verdict, count(*)::float as n,
            baremo_grading.value_of(label, max_points) as y, baremo_grading.value_of(verdict, max_points) as f
        from unnest(label_list, verdict_list) as pairs (label, verdict)
        group by label, verdict
    ), counts as (
        select
            coalesce(sum(n), 0) as total,
            coalesce(sum(n) filter (where label = verdict), 0) as same,
            coalesce(sum(n) filter (where y > 0.5), 0) as yes,
            coalesce(sum(n) filter (where y > 0.5 and f > 0.5), 0) as true_yes,
            coalesce(sum(n) filter (where y <= 0.5), 0) as no,
            coalesce(sum(n) filter (where y <= 0.5 and f <= 0.5), 0) as true_no,
            sum(n * abs(y - f)) * max_points / sum(n) filter (where y - f is not null) as points_error,
            coalesce(jsonb_agg(
                jsonb_build_object('label', label, 'verdict', verdict, 'count', n::integer) order by label, verdict
            ), '[]') as matrix
        from cells
    ), rated as (
        select * from cells where max_points is null or y - f is not null
    ), chance as (
        -- Cohen's kappa is 1 less the ratio of seen to expected disagreement. For points, that is squared distance.
        select 1 - (
            select sum(n * case when max_points is null then (label <> verdict)::integer else (y - f) ^ 2 end) * sum(n)
            from rated
        ) / nullif(sum(
            a.n * b.n * case when max_points is null then (a.label <> b.verdict)::integer else (a.y - b.f) ^ 2 end
        ), 0) as kappa
        from (select label, y, sum(n) as n from rated group by 1, 2) as a
        cross join (select verdict, f, sum(n) as n from rated group by 1, 2) as b
    )
    select
        total::integer, same::integer, same / nullif(total, 0),
        baremo_analytics.rate_low(same, total), baremo_analytics.rate_high(same, total),
        yes::integer, true_yes::integer, no::integer, true_no::integer,
        (hit + miss) / 2,
        -- Newcombe's way to join two Wilson intervals.
        {% for bound, sign in [('low', '-'), ('high', '+')] %}
        (hit + miss {{ sign }} sqrt(
            (hit - baremo_analytics.rate_{{ bound }}(true_yes, yes)) ^ 2
            + (miss - baremo_analytics.rate_{{ bound }}(true_no, no)) ^ 2
        )) / 2,
        {% endfor %}
        chance.kappa, points_error, matrix
    from counts, chance, lateral (select true_yes / nullif(yes, 0) as hit, true_no / nullif(no, 0) as miss) as recall
$$;

-- A CUSUM. Each day adds the log of how much likelier its results are if the odds of failing have doubled from
-- those of the 28 days before. Being a likelihood ratio, it holds for 2 results a day or 20,000. Days are in order.
create or replace function baremo_analytics.falls(days date[], failed double precision[], totals double precision[])
returns table (
    fell_on date, detected_on date, baseline_failures double precision, baseline_total double precision,
    failures double precision, total double precision
) language plpgsql immutable parallel safe as $$
declare
    threshold constant float := 4.5;
    fewest_days constant integer := 7;
    evidence float := 0;
    oldest integer := 1;  -- The baseline runs from this day to the one before the day in hand.
    past_failures float := 0;
    past_total float := 0;
    restart integer := 1;
    began integer;
begin
    for day in 1 .. coalesce(cardinality(days), 0) loop
        while oldest < restart or days[oldest] < days[day] - 28 loop
            past_failures := past_failures - failed[oldest];
            past_total := past_total - totals[oldest];
            oldest := oldest + 1;
        end loop;
        if day - oldest < fewest_days then
            evidence := 0;
        else
            if evidence = 0 then
                began := day;
                baseline_failures := past_failures;
                baseline_total := past_total;
                failures := 0;
                total := 0;
            end if;
            failures := failures + failed[day];
            total := total + totals[day];
            -- The last factor discounts a day that is large beside its baseline, which is then the less certain.
            evidence := greatest(0, evidence + (
                failed[day] * ln(2::float) - totals[day] * ln(1 + (past_failures + 0.5) / (past_total + 1))
            ) * past_total / (past_total + totals[day]));
            if evidence > threshold then
                fell_on := days[began];
                detected_on := days[day];
                return next;
                -- The new level becomes the baseline, so one fall is reported once and a further one is too.
                evidence := 0;
                restart := began;
            end if;
        end if;
        past_failures := past_failures + failed[day];
        past_total := past_total + totals[day];
    end loop;
end $$;
{% endmacro %}

{# Only when they have changed, since an administrator's role may refresh the marts and does not own these. #}
{% macro keep_statistics_current() %}
{% set definitions = create_statistics() %}
do $statistics$ begin
    if obj_description(to_regproc('baremo_analytics.falls'), 'pg_proc') is distinct from '{{ local_md5(definitions) }}' then
        {{ definitions }}
        comment on function baremo_analytics.falls is '{{ local_md5(definitions) }}';
    end if;
end $statistics$
{% endmacro %}

{# The two bounds of a rate, as columns. #}
{% macro bounds(name, hits, total) -%}
    baremo_analytics.rate_low({{ hits }}, {{ total }}) as {{ name }}_low,
    baremo_analytics.rate_high({{ hits }}, {{ total }}) as {{ name }}_high
{%- endmacro %}

{% macro rate_with_bounds(name, hits, total) -%}
    ({{ hits }})::double precision / nullif({{ total }}, 0) as {{ name }},
    {{ bounds(name, hits, total) }}
{%- endmacro %}
