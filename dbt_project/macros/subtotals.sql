{#
    A day may hold millions of results. So facts are first added up by block of consecutive keys, and a day
    is the sum of its blocks: a change costs one block, and not its whole day. Scores are added in the order
    of their keys, so that a refresh and a rebuild round alike.
#}

{% macro block_size() %}{{ return(512) }}{% endmacro %}

{% macro changed_blocks(kind) -%}
    select distinct key / {{ block_size() }} from baremo_grading.mart_batch where kind = '{{ kind }}'
{%- endmacro %}

{# Runs the caller's query once for each changed block, and hands it the condition that selects that block. #}
{% macro by_block(kind) %}
    {%- set first = 'block * ' ~ block_size() -%}
    select block::bigint, subtotals.*
    from ({{ changed_blocks(kind) }}) as blocks (block)
    cross join lateral (
        {{ caller(key_of(kind) ~ ' >= ' ~ first ~ ' and ' ~ key_of(kind) ~ ' < ' ~ first ~ ' + ' ~ block_size()) }}
    ) as subtotals
{% endmacro %}

{% macro sums(columns) -%}
    {% for column in columns %}sum({{ column }})::integer as {{ column }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}

{# How many of each changed day's conversations have a grader's result or are owed one. #}
{% macro coverage(grader) -%}
    (
        select workspace, agent, local_date, eligible from {{ ref('agg_grading_daily') }}
        where grader = '{{ grader }}' and eligible > 0 and {{ in_batch('day') }}
    ) as coverage
{%- endmacro %}

{# Subtotals are Baremo's own, and stay out of the analysts' schema. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name or target.schema }}
{%- endmacro %}
