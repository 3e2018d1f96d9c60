models:
  - name: dim_conversations
    description: One row per conversation.
    config:
      meta: {follows: conversation}
      indexes: [{columns: [workspace, conversation_id]}, {columns: [workspace, agent, started_local_date]}]
    constraints: [{type: primary_key, columns: [conversation_key]}]
    columns:
      - &conversation_key {name: conversation_key, data_type: bigint, description: The key that joins every conversation-level mart.}
      - &workspace {name: workspace, data_type: text, description: The workspace's name in the project file.}
      - &agent {name: agent, data_type: text, description: The agent's name in the project file.}
      - &conversation_id {name: conversation_id, data_type: text, description: "The source's own id, unique in its workspace."}
      - {name: visitor_id, data_type: text, description: "The source's id for the visitor, if it gave one."}
      - {name: visitor_name, data_type: text, description: "The visitor's name, if the source gave one."}
      - &channel {name: channel, data_type: text, description: "Where the conversation took place, if the source said."}
      - {name: url, data_type: text, description: A link to the conversation in its source.}
      - {name: metadata, data_type: jsonb, description: Whatever else the source said about it.}
      - {name: started_at, data_type: timestamptz, description: When the first message was sent.}
      - {name: started_local_date, data_type: date, description: The date of the first message in the workspace's timezone.}
      - {name: last_message_at, data_type: timestamptz, description: When the last message was sent.}
      - {name: message_count, data_type: integer, description: Messages of every role.}
      - {name: visitor_messages, data_type: integer, description: "The visitor's chat messages, step answers and files."}
      - {name: agent_messages, data_type: integer, description: "The AI's messages, tool calls included."}
      - {name: staff_messages, data_type: integer, description: Messages from people on the team.}
      - {name: is_test, data_type: boolean, description: "Marked as a test, and so never graded."}
      - {name: is_history, data_type: boolean, description: "It had long been quiet when first loaded, or has no times."}
      - {name: times_estimated, data_type: boolean, description: "It came with no times, so they are those of its loading."}

  - name: fct_grading_status
    description: One row per conversation, agent and grader. Says whether it is graded and, if not, why.
    config:
      meta: {follows: conversation, feeds_days: true}
      indexes: [{columns: [workspace, agent, local_date]}]
    constraints: [{type: primary_key, columns: [conversation_key, agent, grader]}]
    columns:
      - *conversation_key
      - *workspace
      - *agent
      - *conversation_id
      - *channel
      - {name: local_date, data_type: date, description: "The local date of its result or, with none, of its last message."}
      - &grader {name: grader, data_type: text, description: "evaluation, objectives, sentiment or quality."}
      - {name: status, data_type: text, description: "graded, waiting, skipped or failed."}
      - {name: reason, data_type: text, description: Why it is not graded. Null when it is.}
      - {name: is_stale, data_type: boolean, description: It has a grade that newer or edited messages have outrun.}
      - {name: due_at, data_type: timestamptz, description: When waiting work falls due.}
      - {name: has_grade, data_type: boolean, description: "It has a current result, even if another is awaited."}
      - {name: is_eligible, data_type: boolean, description: "It has a result or is owed one, by a run, a retry or a backfill."}

  - name: agg_grading_daily
    description: One row per agent, local day and grader. Shows how much of each day is graded.
    config:
      meta: {follows: day}
    constraints: [{type: primary_key, columns: [workspace, agent, local_date, grader]}]
    columns:
      - *workspace
      - *agent
      - {name: local_date, data_type: date, description: The day in the workspace's timezone.}
      - *grader
      - {name: conversations, data_type: integer, description: Conversations with any status.}
      - {name: eligible, data_type: integer, description: Those that have a result or are owed one.}
      - {name: graded, data_type: integer, description: Those that have a result.}
      - {name: stale, data_type: integer, description: Those whose result newer messages have outrun.}
      - {name: waiting, data_type: integer, description: Those waiting for a first or a newer result.}
      - {name: skipped, data_type: integer, description: Those skipped.}
      - {name: failed, data_type: integer, description: Those whose last attempts all failed.}

unit_tests:
  - name: a_day_is_the_sum_of_its_blocks
    model: agg_grading_daily
    overrides: {macros: {in_batch: "true"}}
    given:
      - input: ref('sub_statuses')
        format: csv
        rows: |
          block,grader,conversations,eligible,graded,stale,waiting,skipped,failed
          0,evaluation,5,4,2,1,1,2,1
          1,evaluation,70,60,50,40,30,20,10
    expect:
      rows:
        - {conversations: 75, eligible: 64, graded: 52, stale: 41, waiting: 31, skipped: 22, failed: 11}
