models:
  - name: fct_conversation_results
    description: One row per conversation, with every grader's headline result for its own agent.
    config:
      meta: {follows: conversation}
      indexes: [{columns: [workspace, agent, last_message_at]}]
    constraints: [{type: primary_key, columns: [conversation_key]}]
    columns:
      - {name: conversation_key, data_type: bigint, description: The key that joins every conversation-level mart.}
      - {name: workspace, data_type: text, description: The workspace's name in the project file.}
      - {name: agent, data_type: text, description: The agent's name in the project file.}
      - {name: conversation_id, data_type: text, description: "The source's own id, unique in its workspace."}
      - {name: channel, data_type: text, description: "Where the conversation took place, if the source said."}
      - {name: visitor_name, data_type: text, description: "The visitor's name, if the source gave one."}
      - {name: local_date, data_type: date, description: The workspace-local date of its last message.}
      - {name: last_message_at, data_type: timestamptz, description: When its last message was sent.}
      - {name: message_count, data_type: integer, description: Messages of every role.}
      - {name: evaluation_score, data_type: double precision, description: Its overall score on your criteria.}
      - {name: objectives_score, data_type: double precision, description: The mean of the objectives that applied.}
      - {name: is_problematic, data_type: boolean, description: An objective is not met or scores under 60.}
      - {name: review_status, data_type: text, description: pending or reviewed. Null unless it is problematic.}
      - {name: sentiment, data_type: text, description: That of the last visitor message.}
      - {name: frustration, data_type: text, description: That of the worst moment.}
      - {name: quality_score, data_type: double precision, description: Its score on the latest day that quality graded it.}
      - {name: is_flagged, data_type: boolean, description: It failed a quality check on that day.}
      - {name: evaluation_status, data_type: text, description: "graded, waiting, skipped or failed."}
      - {name: objectives_status, data_type: text, description: "graded, waiting, skipped or failed."}
      - {name: sentiment_status, data_type: text, description: "graded, waiting, skipped or failed."}
      - {name: quality_status, data_type: text, description: "graded, waiting, skipped or failed. Null if it was not sampled."}
      - {name: cost_usd, data_type: "numeric(20, 10)", description: The known cost of all its calls.}
