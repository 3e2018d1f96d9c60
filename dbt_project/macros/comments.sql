{# Comments change only with the project, and writing them costs each mart four queries. #}
{% macro postgres__persist_docs(relation, model, for_relation, for_columns) %}
    {%- if var('write_comments', true) -%}
        {% do dbt.default__persist_docs(relation, model, for_relation, for_columns) %}
    {%- endif -%}
{% endmacro %}
