name: baremo
version: "1.0.0"
profile: baremo
require-dbt-version: [">=1.12.0", "<1.13.0"]

flags:
  send_anonymous_usage_stats: false

on-run-start: "{{ keep_statistics_current() }}"

models:
  baremo:
    # Staging and intermediate models select only what has changed, and exist only inside the marts' SQL.
    # So nothing but marts stands in the analysts' schema, and a refresh has no views to rebuild.
    +materialized: ephemeral
    subtotals:
      +materialized: incremental
      +incremental_strategy: replace_changed
      +schema: baremo_grading
      # Nothing outside dbt reads them, so a rebuild makes them afresh. No other build looks at this.
      +full_refresh: true
      +indexes: [{columns: [block]}, {columns: [workspace, agent, local_date]}]
      +meta: {by_block: true}
    marts:
      +materialized: incremental
      +incremental_strategy: replace_changed
      +on_schema_change: append_new_columns
      # A rebuild would drop the table, and with it every view that an analyst has made on it.
      +full_refresh: false
      +persist_docs: {relation: true, columns: true}
      +contract: {enforced: true}
      +pre-hook: "{{ note_days() }}"
      +post-hook: "{{ note_days() }}"
