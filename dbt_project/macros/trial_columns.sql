{# What every trial mart starts with. #}
{% macro trial_columns() -%}
    configurations.trial_key,
    configurations.configuration_key,
    configurations.workspace,
    configurations.agent,
    configurations.trial,
    configurations.configuration,
    configurations.configuration_hash
{%- endmacro %}
