{#
    Each mart names in `meta.follows` the kind of change that it is replaced by: such as a conversation, a
    call, a day or an agent. Its SQL selects the rows of the current batch, and the strategy below swaps them in.
    `meta.empty_without` names a table of baremo_grading that a mart needs in order to have any row, so that
    a build can leave out the marts of a grader that is not in use.
#}

{% macro in_batch(kind) -%}
    {%- if kind == 'day' -%}
        (workspace, agent, local_date) in (select workspace, agent, local_date from baremo_grading.mart_days)
    {%- elif kind == 'agent' -%}
        (workspace, agent) in (select workspace, agent from baremo_grading.mart_days)
    {%- else -%}
        {{ 'call_id' if kind == 'call' else kind ~ '_key' }} in (
            select key from baremo_grading.mart_batch where kind = '{{ kind }}'
        )
    {%- endif -%}
{%- endmacro %}

{# Deleting by the batch, and not by the new rows, also removes what no longer has any. #}
{% macro get_incremental_replace_changed_sql(arguments) %}
    {%- set columns = get_quoted_csv(arguments['dest_columns'] | map(attribute='name')) -%}
    delete from {{ arguments['target_relation'] }} where {{ in_batch(config.meta_get('follows')) }};
    insert into {{ arguments['target_relation'] }} ({{ columns }})
    select {{ columns }} from {{ arguments['temp_relation'] }}
{% endmacro %}

{# Runs before and after a mart's swap, so that a day which a row has left is added up again too. #}
{% macro note_days() %}
    {%- if execute and config.meta_get('feeds_days') -%}
    do $$ begin
        if to_regclass('{{ this.include(database=false) }}') is not null then
            insert into baremo_grading.mart_days
            select distinct workspace, agent, local_date from {{ this }}
            where {{ in_batch(config.meta_get('follows')) }}
            order by 1, 2, 3
            on conflict do nothing;
        end if;
    end $$
    {%- endif -%}
{% endmacro %}
