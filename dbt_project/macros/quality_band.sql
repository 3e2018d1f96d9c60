{# Half up. The inner rounding removes the float error that would turn 84.5 into 84.49999999999999. #}
{% macro whole_score(score) -%}
    round(round(({{ score }})::numeric, 6))::integer
{%- endmacro %}

{% macro quality_band(score) -%}
    case
        when {{ whole_score(score) }} >= 85 then 'green'
        when {{ whole_score(score) }} >= 70 then 'amber'
        when {{ score }} is not null then 'red'
    end
{%- endmacro %}
