models:
  - name: fct_objective_evaluations
    description: One row per conversation and agent whose objectives are graded, with the current result.
    config:
      meta: {follows: conversation, feeds_days: true, empty_without: objective_scores}
      indexes: [{columns: [workspace, agent, local_date]}]
      post_hook: >-
        create index if not exists fct_objective_evaluations_to_review on {{ this }}
        (workspace, agent, is_problematic, local_date desc, score, conversation_key)
    constraints: [{type: primary_key, columns: [conversation_key, agent]}]
    columns:
      - &conversation_key {name: conversation_key, data_type: bigint, description: The key that joins every conversation-level mart.}
      - &workspace {name: workspace, data_type: text, description: The workspace's name in the project file.}
      - &agent {name: agent, data_type: text, description: The agent's name in the project file.}
      - &conversation_id {name: conversation_id, data_type: text, description: "The source's own id, unique in its workspace."}
      - &channel {name: channel, data_type: text, description: "Where the conversation took place, if the source said."}
      - {name: local_date, data_type: date, description: The workspace-local date of the last message that the judge read.}
      - {name: visitor_name, data_type: text, description: "The visitor's name, if the source gave one."}
      - {name: score, data_type: double precision, description: "The mean of the objectives that applied, 0 to 100. Null if none did."}
      - {name: is_problematic, data_type: boolean, description: An objective is not met or scores under 60.}
      - {name: review_status, data_type: text, description: pending or reviewed. Null unless it is problematic.}
      - {name: summary, data_type: text, description: One or two sentences by the judge. Null if no objective was put to it.}
      - {name: strengths, data_type: jsonb, description: A list of what the agent did well.}
      - {name: weaknesses, data_type: jsonb, description: A list of what it did badly.}
      - {name: recommendations, data_type: jsonb, description: A list of suggestions for its instructions.}
      - {name: evaluation_count, data_type: integer, description: How many times it has been graded.}
      - &agent_version {name: agent_version, data_type: integer, description: The published version that was used.}
      - &model {name: model, data_type: text, description: The judge's model.}
      - {name: fingerprint, data_type: text, description: "Identifies the content, rubric and model behind this result."}
      - {name: is_truncated, data_type: boolean, description: The transcript was shortened to fit the judge.}
      - {name: graded_at, data_type: timestamptz, description: When the result was stored.}

  - name: fct_objective_results
    description: One row per conversation, agent and objective.
    config:
      meta: {follows: conversation, feeds_days: true, empty_without: objective_scores}
      indexes: [{columns: [workspace, agent, local_date]}]
    constraints: [{type: primary_key, columns: [conversation_key, agent, objective_position]}]
    columns:
      - *conversation_key
      - *workspace
      - *agent
      - *conversation_id
      - *channel
      - {name: local_date, data_type: date, description: The workspace-local date of the last message that the judge read.}
      - {name: objective, data_type: text, description: The objective's title.}
      - {name: objective_revision, data_type: text, description: "Changes when the objective is edited. Group by it, so that trends do not blend."}
      - {name: objective_position, data_type: integer, description: "Its place in the project file, from 1."}
      - {name: outcome, data_type: text, description: "met, partial, not_met or not_applicable."}
      - {name: score, data_type: integer, description: 0 to 100. Null when not applicable.}
      - {name: analysis, data_type: text, description: The judge's explanation. Null if the agent had no reply in the objective's time.}
      - {name: checked_citations, data_type: integer, description: Quotes that were found in the transcript.}
      - {name: dropped_citations, data_type: integer, description: Quotes that were not found where the judge said.}
      - *agent_version
      - *model

  - name: fct_learnings
    description: One row per suggestion for an agent's instructions. Sort by conversations to rank them.
    config:
      meta: {follows: learning, feeds_days: true}
      indexes: [{columns: [workspace, agent, local_date]}]
    constraints: [{type: primary_key, columns: [learning_key]}]
    columns:
      - {name: learning_key, data_type: bigint, description: The number that baremo learnings takes.}
      - *workspace
      - *agent
      - {name: local_date, data_type: date, description: The local date of the conversation that it was first drawn from.}
      - {name: text, data_type: text, description: "The suggestion, as it was applied if it was reworded."}
      - {name: status, data_type: text, description: "pending, applied or discarded."}
      - {name: conversations, data_type: integer, description: How many current grades recommend it.}
      - {name: decided_at, data_type: timestamptz, description: When it was applied or discarded.}

  - name: agg_objective_daily
    description: One row per agent, local day and revision of an objective.
    config:
      meta: {follows: day, empty_without: objective_scores}
    constraints: [{type: primary_key, columns: [workspace, agent, local_date, objective, objective_revision]}]
    columns:
      - *workspace
      - *agent
      - {name: local_date, data_type: date, description: The day in the workspace's timezone.}
      - {name: objective, data_type: text, description: The objective's title.}
      - {name: objective_revision, data_type: text, description: "Changes when the objective is edited. Group by it, so that trends do not blend."}
      - {name: objective_position, data_type: integer, description: "Its place in the project file, from 1."}
      - {name: graded, data_type: integer, description: Conversations graded with this revision.}
      - {name: applied, data_type: integer, description: Those in which it applied.}
      - {name: met, data_type: integer, description: Those in which it was met.}
      - {name: partial, data_type: integer, description: Those in which it was partly met.}
      - {name: not_met, data_type: integer, description: Those in which it was not met.}
      - {name: score_sum, data_type: integer, description: The sum of its scores.}
      - {name: eligible, data_type: integer, description: The conversations that have a result or are owed one.}
      - {name: success_rate, data_type: double precision, description: "met / applied, from 0 to 1."}
      - {name: success_rate_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: success_rate_high, data_type: double precision, description: "The upper end."}
      - {name: mean_score, data_type: double precision, description: score_sum / applied.}

  - name: agg_objective_evaluations_daily
    description: One row per agent and local day with any graded objectives.
    config:
      meta: {follows: day, empty_without: objective_scores}
    constraints: [{type: primary_key, columns: [workspace, agent, local_date]}]
    columns:
      - *workspace
      - *agent
      - {name: local_date, data_type: date, description: The day in the workspace's timezone.}
      - {name: graded, data_type: integer, description: Conversations graded.}
      - {name: scored, data_type: integer, description: Those in which any objective applied.}
      - {name: score_sum, data_type: double precision, description: The sum of their scores.}
      - {name: mean_score, data_type: double precision, description: score_sum / scored.}
      - {name: evaluations, data_type: integer, description: "How many times they were graded in all, regrades included."}
      - {name: problematic, data_type: integer, description: Those with an objective not met or under 60.}
      - {name: pending_review, data_type: integer, description: Problematic ones that no one has reviewed.}
      - {name: oldest_agent_version, data_type: integer, description: The oldest version behind the day's results.}
      - {name: eligible, data_type: integer, description: The conversations that have a result or are owed one.}

  - name: agg_objectives_overview
    description: One row per agent and week, and one per agent and month. Filter on period.
    config:
      meta: {follows: agent}
    constraints: [{type: primary_key, columns: [workspace, agent, period, period_start]}]
    columns:
      - *workspace
      - *agent
      - {name: period, data_type: text, description: week (from Monday) or month.}
      - {name: period_start, data_type: date, description: Its first local day.}
      - {name: period_end, data_type: date, description: Its last local day.}
      - {name: eligible, data_type: integer, description: The conversations that have a result or are owed one.}
      - {name: graded, data_type: integer, description: Conversations graded.}
      - {name: scored, data_type: integer, description: Those in which any objective applied.}
      - {name: score_sum, data_type: double precision, description: The sum of their scores.}
      - {name: mean_score, data_type: double precision, description: score_sum / scored.}
      - {name: evaluations, data_type: integer, description: "How many times they were graded in all, regrades included."}
      - {name: problematic, data_type: integer, description: Those with an objective not met or under 60.}
      - {name: pending_review, data_type: integer, description: Problematic ones that no one has reviewed.}
      - {name: objectives_met, data_type: integer, description: "Objectives met, on current grades."}
      - {name: objectives_applied, data_type: integer, description: "Objectives that applied, on current grades."}
      - {name: success_rate, data_type: double precision, description: "objectives_met / objectives_applied, from 0 to 1."}
      - {name: success_rate_low, data_type: double precision, description: "The lower end of its 95% interval. It counts conversations, since the objectives of one are not independent."}
      - {name: success_rate_high, data_type: double precision, description: "The upper end."}
      - {name: pending_learnings, data_type: integer, description: Learnings first drawn from this period that no one has decided on.}

unit_tests:
  - name: success_rate_leaves_out_what_did_not_apply
    model: agg_objective_daily
    overrides: &everything {macros: {in_batch: "true"}}
    given:
      - input: ref('sub_objectives')
        format: csv
        rows: |
          objective,graded,applied,met,partial,not_met,score_sum
          Offer,2,2,1,1,0,150
          Offer,3,2,1,0,1,90
          Never,1,0,0,0,0,0
      - {input: ref('agg_grading_daily'), rows: []}
    expect:
      format: csv
      rows: |
        objective,graded,applied,met,partial,not_met,success_rate,mean_score
        Offer,5,4,2,1,1,0.5,60
        Never,1,0,0,0,0,,

  - name: a_days_mean_is_that_of_its_conversations_and_not_of_its_blocks
    model: agg_objective_evaluations_daily
    overrides: *everything
    given:
      - input: ref('sub_objective_evaluations')
        format: csv
        rows: |
          graded,scored,score_sum,evaluations,problematic,pending_review
          1,1,90,3,0,0
          3,2,60,3,2,1
      - {input: ref('agg_grading_daily'), rows: []}
    expect:
      rows: [{graded: 4, scored: 3, mean_score: 50, evaluations: 6, problematic: 2, pending_review: 1}]

  - name: weeks_and_months_add_up_counts_and_not_means
    model: agg_objectives_overview
    overrides: *everything
    given:
      - input: ref('agg_grading_daily')
        format: csv
        rows: |
          workspace,agent,local_date,grader,eligible
          w,a,2027-03-31,objectives,4
          w,a,2027-04-04,objectives,1
          w,a,2027-04-05,objectives,2
      - input: ref('agg_objective_evaluations_daily')
        format: csv
        rows: |
          workspace,agent,local_date,graded,scored,score_sum,evaluations,problematic,pending_review
          w,a,2027-03-31,3,3,300,5,0,0
          w,a,2027-04-04,1,1,20,1,1,1
      - input: ref('agg_objective_daily')
        format: csv
        rows: |
          workspace,agent,local_date,met,applied
          w,a,2027-03-31,6,6
          w,a,2027-04-04,0,2
      - input: ref('fct_learnings')
        format: csv
        rows: |
          workspace,agent,local_date,status,conversations
          w,a,2027-04-04,pending,1
          w,a,2027-04-04,discarded,1
    expect:
      format: csv
      rows: |
        period,period_start,eligible,graded,mean_score,success_rate,evaluations,problematic,pending_learnings
        week,2027-03-29,5,4,80,0.75,6,1,1
        week,2027-04-05,2,0,,,0,0,0
        month,2027-03-01,4,3,100,1,5,0,0
        month,2027-04-01,3,1,20,0,1,1,1
