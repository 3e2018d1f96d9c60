models:
  - name: fct_judge_calls
    description: One row per call to a model, failed ones too.
    config:
      meta: {follows: call, feeds_days: true}
      indexes: [{columns: [workspace, agent, local_date]}, {columns: [conversation_key]}]
    constraints: [{type: primary_key, columns: [call_id]}]
    columns:
      - {name: call_id, data_type: bigint, description: The call's number in the ledger.}
      - {name: conversation_key, data_type: bigint, description: The key that joins every conversation-level mart. Null for a call about no one conversation.}
      - &workspace {name: workspace, data_type: text, description: The workspace's name in the project file.}
      - &agent {name: agent, data_type: text, description: The agent's name in the project file.}
      - {name: conversation_id, data_type: text, description: The source's own id for the conversation.}
      - {name: channel, data_type: text, description: The conversation's channel at the time of the call.}
      - &local_date {name: local_date, data_type: date, description: "The day of the call in the workspace's timezone, whose budget it used."}
      - {name: called_at, data_type: timestamptz, description: When its cost was reserved.}
      - &grader {name: grader, data_type: text, description: What the call was for.}
      - {name: provider, data_type: text, description: The judge's provider.}
      - &model {name: model, data_type: text, description: The judge's model.}
      - {name: outcome, data_type: text, description: "answered, or what went wrong, such as invalid, truncated, refused, rate_limited, expired or interrupted."}
      - {name: input_tokens, data_type: integer, description: "Prompt tokens, cached ones included. Null if unknown."}
      - {name: output_tokens, data_type: integer, description: "Answer tokens, reasoning included. Null if unknown."}
      - {name: cache_read_tokens, data_type: integer, description: Prompt tokens read from the provider's cache.}
      - {name: cache_write_tokens, data_type: integer, description: Prompt tokens written to the provider's cache.}
      - {name: cost_usd, data_type: "numeric(20, 10)", description: "What it cost. Null if unknown, as when the connection dropped."}
      - {name: reserved_usd, data_type: "numeric(20, 10)", description: The most that it could have cost.}
      - {name: seconds, data_type: real, description: How long it took. Null in a batch.}
      - {name: is_batch, data_type: boolean, description: "Whether it went through the provider's batch API, at that price."}

  - name: agg_spend_daily
    description: One row per agent, local day, grader and model.
    config:
      meta: {follows: day}
    constraints: [{type: primary_key, columns: [workspace, agent, local_date, grader, model]}]
    columns:
      - *workspace
      - *agent
      - *local_date
      - *grader
      - *model
      - {name: calls, data_type: integer, description: Calls made.}
      - {name: failed_calls, data_type: integer, description: Those that gave no usable answer.}
      - {name: calls_of_unknown_cost, data_type: integer, description: Those that may or may not have been billed.}
      - {name: input_tokens, data_type: bigint, description: Prompt tokens.}
      - {name: output_tokens, data_type: bigint, description: Answer tokens.}
      - {name: cost_usd, data_type: "numeric(20, 10)", description: The known cost.}
      - {name: budget_used_usd, data_type: "numeric(20, 10)", description: "The known cost, plus the most that the unknown calls could have cost."}

unit_tests:
  - name: a_days_spend_is_the_sum_of_its_blocks
    model: agg_spend_daily
    overrides: {macros: {in_batch: "true"}}
    given:
      - input: ref('sub_calls')
        format: csv
        rows: |
          calls,failed_calls,calls_of_unknown_cost,input_tokens,output_tokens,cost_usd,budget_used_usd
          2,1,0,2000,500,0.75,0.75
          1,1,1,0,0,0,2
    expect:
      rows:
        - {calls: 3, failed_calls: 2, calls_of_unknown_cost: 1, input_tokens: 2000, output_tokens: 500, cost_usd: 0.75, budget_used_usd: 2.75}
