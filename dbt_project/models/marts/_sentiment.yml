models:
  - name: fct_message_sentiment
    description: One row per rated visitor chat message.
    config:
      meta: {follows: conversation, empty_without: sentiment_scores}
    constraints: [{type: primary_key, columns: [conversation_key, message_id]}]
    columns:
      - &conversation_key {name: conversation_key, data_type: bigint, description: The key that joins every conversation-level mart.}
      - &workspace {name: workspace, data_type: text, description: The workspace's name in the project file.}
      - &agent {name: agent, data_type: text, description: The agent's name in the project file.}
      - &conversation_id {name: conversation_id, data_type: text, description: "The source's own id, unique in its workspace."}
      - &channel {name: channel, data_type: text, description: "Where the conversation took place, if the source said."}
      - {name: local_date, data_type: date, description: The workspace-local date of the last message that the judge read.}
      - {name: message_id, data_type: text, description: The message's id.}
      - {name: message_number, data_type: integer, description: Its place in the conversation now.}
      - {name: sentiment, data_type: text, description: "very_negative, negative, neutral, positive or very_positive."}
      - {name: frustration, data_type: text, description: "none, low, moderate or high."}
      - {name: is_worst_moment, data_type: boolean, description: "The most frustrated, then the most negative, then the earliest."}
      - &model {name: model, data_type: text, description: The judge's model.}

  - name: fct_conversation_sentiment
    description: One row per conversation with a rated message or a live sign of frustration.
    config:
      meta: {follows: conversation, feeds_days: true, empty_without: sentiment_scores}
      indexes: [{columns: [workspace, agent, local_date]}]
    constraints: [{type: primary_key, columns: [conversation_key]}]
    columns:
      - *conversation_key
      - *workspace
      - *agent
      - *conversation_id
      - *channel
      - {name: local_date, data_type: date, description: The workspace-local date of the last message that the judge read.}
      - *model
      - {name: sentiment, data_type: text, description: "That of the last visitor message: very_negative, negative, neutral, positive or very_positive. Null if only the live check has seen it."}
      - {name: frustration, data_type: text, description: "That of the worst moment: none, low, moderate or high."}
      - {name: worst_message_id, data_type: text, description: The id of the worst moment's message.}
      - {name: is_live, data_type: boolean, description: "The live check set frustration to high, on a message that is not rated yet."}
      - {name: was_frustrated, data_type: boolean, description: Frustration was ever moderate or high.}
      - {name: worst_message_number, data_type: integer, description: The worst moment's place in the conversation now.}

  - name: agg_sentiment_daily
    description: One row per agent and local day with any rated conversation.
    config:
      meta: {follows: day, empty_without: sentiment_scores}
    constraints: [{type: primary_key, columns: [workspace, agent, local_date]}]
    columns:
      - *workspace
      - *agent
      - {name: local_date, data_type: date, description: The day in the workspace's timezone.}
      - {name: graded, data_type: integer, description: Conversations rated.}
      - {name: frustrated, data_type: integer, description: Those whose frustration was ever moderate or high.}
      - {name: highly_frustrated, data_type: integer, description: Those whose frustration was ever high.}
      - {name: very_negative, data_type: integer, description: Those whose last visitor message was very negative.}
      - {name: negative, data_type: integer, description: Those whose last visitor message was negative.}
      - {name: neutral, data_type: integer, description: Those whose last visitor message was neutral.}
      - {name: positive, data_type: integer, description: Those whose last visitor message was positive.}
      - {name: very_positive, data_type: integer, description: Those whose last visitor message was very positive.}
      - {name: eligible, data_type: integer, description: The conversations that have a rating or are owed one.}
      - {name: frustrated_share, data_type: double precision, description: "frustrated / graded, from 0 to 1. This is the headline, since angry visitors often sign off politely."}
      - {name: frustrated_share_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: frustrated_share_high, data_type: double precision, description: "The upper end."}

unit_tests:
  - name: the_headline_is_the_share_that_was_ever_frustrated
    model: agg_sentiment_daily
    overrides: {macros: {in_batch: "true"}}
    given:
      - input: ref('sub_sentiment')
        format: csv
        rows: |
          sentiment,graded,frustrated,highly_frustrated
          positive,1,1,1
          neutral,2,1,0
          negative,1,0,0
      - {input: ref('agg_grading_daily'), rows: []}
    expect:
      rows: [{graded: 4, frustrated: 2, highly_frustrated: 1, frustrated_share: 0.5, positive: 1, neutral: 2, negative: 1}]
