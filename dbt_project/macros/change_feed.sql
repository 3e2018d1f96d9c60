{#
    Each table names in `meta.follows` the kind of change that it is replaced by: such as a conversation, a
    call, a block of either, a day or an agent. Its SQL selects the rows of the current batch, and `swap` puts
    them in. `meta.empty_without` names a table of baremo_grading that it needs in order to have any row, so
    that a build can leave out the tables of a grader that is not in use.
#}

{% macro in_batch(kind) -%}
    {%- if kind == 'day' -%}
        (workspace, agent, local_date) in (select workspace, agent, local_date from baremo_grading.mart_days)
    {%- elif kind == 'agent' -%}
        (workspace, agent) in (select workspace, agent from baremo_grading.mart_days)
    {%- else -%}
        {{ key_of(kind) }} in (select key from baremo_grading.mart_batch where kind = '{{ kind }}')
    {%- endif -%}
{%- endmacro %}

{% macro key_of(kind) -%}
    {{ 'call_id' if kind == 'call' else kind ~ '_key' }}
{%- endmacro %}

{# Deleting by the batch, and not by the new rows, also removes what no longer has any. #}
{% macro swap(fresh) %}
    {%- set follows = config.meta_get('follows') -%}
    {%- if config.meta_get('by_block') -%}
        delete from {{ this }} where block in ({{ changed_blocks(follows) }});
        insert into {{ this }} select * from {{ fresh }}
    {%- else -%}
        {%- set columns = get_quoted_csv(model.columns) -%}
        delete from {{ this }} where {{ in_batch(follows) }};
        insert into {{ this }} ({{ columns }}) select {{ columns }} from {{ fresh }}
    {%- endif -%}
{% endmacro %}

{% macro get_incremental_replace_changed_sql(arguments) %}
    {{ swap(arguments['temp_relation']) }}
{% endmacro %}

{#
    Contracts, columns and comments change only with the project, and that makes Baremo ask for a rebuild.
    Any other build skips dbt's dozen queries about them, and its copy of the new rows.
#}
{% materialization incremental, adapter='postgres' %}
    {% if var('is_rebuild', false) or load_cached_relation(this) is none %}
        {{ return(dbt.materialization_incremental_default()) }}
    {% endif %}
    {% call statement('main') %}
        {{ note_days() }};
        {{ swap('(' ~ sql ~ '\n) as fresh') }}
    {% endcall %}
    {% if config.meta_get('feeds_days') %}
        {% call statement() %}{{ note_days() }}{% endcall %}
    {% endif %}
    {% do adapter.commit() %}
    {{ return({'relations': [this.incorporate(type='table')]}) }}
{% endmaterialization %}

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
