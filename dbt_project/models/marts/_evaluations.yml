models:
  - name: fct_evaluations
    description: One row per evaluated conversation, with its current result. Sort by overall_score to rank them.
    config:
      meta: {follows: conversation, feeds_days: true}
      indexes: [{columns: [workspace, agent, local_date]}]
      post_hook: >-
        create index if not exists fct_evaluations_ranked on {{ this }}
        (workspace, agent, overall_score desc nulls last, local_date desc, conversation_key)
    constraints: [{type: primary_key, columns: [conversation_key]}]
    columns:
      - &conversation_key {name: conversation_key, data_type: bigint, description: The key that joins every conversation-level mart.}
      - &workspace {name: workspace, data_type: text, description: The workspace's name in the project file.}
      - &agent {name: agent, data_type: text, description: The agent's name in the project file.}
      - &conversation_id {name: conversation_id, data_type: text, description: "The source's own id, unique in its workspace."}
      - &channel {name: channel, data_type: text, description: "Where the conversation took place, if the source said."}
      - &local_date {name: local_date, data_type: date, description: The workspace-local date of the last message that the judge read.}
      - {name: visitor_id, data_type: text, description: "The source's id for the visitor, if it gave one."}
      - {name: visitor_name, data_type: text, description: "The visitor's name, if the source gave one."}
      - {name: overall_score, data_type: double precision, description: "The mean of its criteria on 0 to 100, leaving out unknown and unscored ones. Null if none is left."}
      - {name: summary, data_type: text, description: One or two sentences by the judge in the agent's language.}
      - {name: evaluation_count, data_type: integer, description: "How many times it has been evaluated, backfills included."}
      - &agent_version {name: agent_version, data_type: integer, description: The published version whose rubric was used.}
      - &model {name: model, data_type: text, description: The judge's model.}
      - {name: template_digest, data_type: text, description: Identifies the wording of the prompt template.}
      - {name: is_truncated, data_type: boolean, description: The transcript was shortened to fit the judge.}
      - {name: unread_files, data_type: integer, description: "Uploads that `read_files` could not read, such as old or missing ones."}
      - {name: graded_at, data_type: timestamptz, description: When the result was stored.}

  - name: fct_criterion_results
    description: One row per evaluated conversation and criterion.
    config:
      meta: {follows: conversation, feeds_days: true}
      indexes: [{columns: [workspace, agent, local_date]}]
    constraints: [{type: primary_key, columns: [conversation_key, criterion_position]}]
    columns:
      - *conversation_key
      - *workspace
      - *agent
      - *conversation_id
      - *channel
      - *local_date
      - &criterion {name: criterion, data_type: text, description: The criterion's name.}
      - &criterion_revision {name: criterion_revision, data_type: text, description: "Changes when the criterion is edited. Group by it, so that trends do not blend."}
      - &criterion_position {name: criterion_position, data_type: integer, description: "Its place in the project file, from 1."}
      - &criterion_type {name: criterion_type, data_type: text, description: yes_no or score.}
      - {name: about, data_type: text, description: visitor or agent.}
      - &lower_is_better {name: lower_is_better, data_type: boolean, description: It counts as 100 minus its value.}
      - {name: outcome, data_type: text, description: "success, failure or unknown for yes_no; scored for a score; unscored where the judge gave none."}
      - {name: points, data_type: integer, description: The points of a scored criterion.}
      - &max_points {name: max_points, data_type: integer, description: The most points possible. Null for yes_no.}
      - {name: result_label, data_type: text, description: "The result for display: 4 / 5, the bare number when the maximum is 100, or the outcome."}
      - {name: score, data_type: double precision, description: "What it counts for in the overall score, 0 to 100. Null if left out."}
      - {name: reliability, data_type: text, description: "confirmed, self_reported or no_data. Never higher than the checked evidence supports."}
      - {name: reasoning, data_type: text, description: The judge's explanation in the agent's language.}
      - {name: checked_citations, data_type: integer, description: "Quotes that were found in the transcript. With 0, the verdict has no checked evidence."}
      - {name: dropped_citations, data_type: integer, description: Quotes that were not found where the judge said.}
      - *agent_version
      - *model

  - name: fct_evidence
    description: One row per checked quote behind a current result.
    config:
      meta: {follows: conversation}
    constraints: [{type: primary_key, columns: [conversation_key, agent, grader, item, citation_position]}]
    columns:
      - *conversation_key
      - *workspace
      - *agent
      - *conversation_id
      - *channel
      - *local_date
      - {name: grader, data_type: text, description: The grader whose result it supports.}
      - {name: item, data_type: text, description: The name of the criterion or objective.}
      - {name: item_revision, data_type: text, description: Changes when that criterion or objective is edited.}
      - {name: citation_position, data_type: integer, description: "Its place among the item's quotes, from 1."}
      - {name: message_id, data_type: text, description: The id of the quoted message.}
      - {name: message_number, data_type: integer, description: That message's place in the conversation now.}
      - {name: source, data_type: text, description: "step_answer, file, tool_result, visitor, agent, staff or system."}
      - {name: source_label, data_type: text, description: "The step's label, or the name of the file or tool."}
      - {name: quote, data_type: text, description: The passage as the source spells it.}
      - *model

  - name: agg_evaluation_daily
    description: One row per agent and local day. Over several days, the mean is sum(score_sum) / sum(scored).
    config:
      meta: {follows: day}
    constraints: [{type: primary_key, columns: [workspace, agent, local_date]}]
    columns:
      - *workspace
      - *agent
      - &day {name: local_date, data_type: date, description: The day in the workspace's timezone.}
      - &eligible {name: eligible, data_type: integer, description: The day's conversations that have an evaluation or are owed one.}
      - {name: graded, data_type: integer, description: Those that have one.}
      - {name: scored, data_type: integer, description: Those whose overall score is not null.}
      - {name: score_sum, data_type: double precision, description: The sum of their overall scores.}
      - {name: mean_score, data_type: double precision, description: score_sum / scored.}
      - {name: oldest_agent_version, data_type: integer, description: The oldest version behind the day's results.}

  - name: agg_score_distribution
    description: One row per agent, local day and ten-point band of overall scores that has any.
    config:
      meta: {follows: day}
    constraints: [{type: primary_key, columns: [workspace, agent, local_date, score_from]}]
    columns:
      - *workspace
      - *agent
      - *day
      - {name: score_from, data_type: integer, description: The lowest score in the band.}
      - {name: score_to, data_type: integer, description: Where the next band starts. The top band includes 100.}
      - {name: conversations, data_type: integer, description: Conversations in the band.}

  - name: agg_criterion_daily
    description: One row per agent, local day and revision of a criterion.
    config:
      meta: {follows: day}
    constraints: [{type: primary_key, columns: [workspace, agent, local_date, criterion, criterion_revision]}]
    columns:
      - *workspace
      - *agent
      - *day
      - *criterion
      - *criterion_revision
      - *criterion_type
      - *max_points
      - *lower_is_better
      - *criterion_position
      - {name: graded, data_type: integer, description: Conversations evaluated with this revision.}
      - {name: successes, data_type: integer, description: Results of success.}
      - {name: failures, data_type: integer, description: Results of failure.}
      - {name: unknowns, data_type: integer, description: Results with too little data to tell.}
      - {name: scored, data_type: integer, description: Results with points.}
      - {name: unscored, data_type: integer, description: Results that the judge could not score or did not return.}
      - {name: points_sum, data_type: integer, description: The sum of the points.}
      - {name: score_sum, data_type: double precision, description: "The sum of what the results count for, each 0 to 100."}
      - {name: without_evidence, data_type: integer, description: Results that count but have no checked quote.}
      - {name: checked_citations, data_type: integer, description: Quotes that were found in the transcript.}
      - {name: dropped_citations, data_type: integer, description: Quotes that were not.}
      - *eligible
      - {name: success_rate, data_type: double precision, description: "successes / (successes + failures), from 0 to 1."}
      - {name: success_rate_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: success_rate_high, data_type: double precision, description: "The upper end."}
      - {name: mean_points, data_type: double precision, description: points_sum / scored.}
      - {name: mean_score, data_type: double precision, description: score_sum / (successes + failures + scored).}

unit_tests:
  - name: mean_score_leaves_out_null_scores_and_keeps_ungraded_days
    model: agg_evaluation_daily
    overrides: &everything {macros: {in_batch: "true"}}
    given:
      - input: ref('sub_evaluations')
        format: csv
        rows: |
          workspace,agent,local_date,graded,scored,score_sum,oldest_agent_version
          w,a,2027-01-01,1,1,60,2
          w,a,2027-01-01,2,1,90,1
          other,a,2027-01-01,1,0,,1
      - input: ref('agg_grading_daily')
        format: csv
        rows: |
          workspace,agent,local_date,grader,eligible
          w,a,2027-01-01,evaluation,5
          w,a,2027-01-01,sentiment,9
          w,a,2027-01-02,evaluation,2
          other,a,2027-01-01,evaluation,1
    expect:
      format: csv
      rows: |
        workspace,local_date,eligible,graded,scored,score_sum,mean_score,oldest_agent_version
        w,2027-01-01,5,3,2,150,75,1
        w,2027-01-02,2,0,0,0,,
        other,2027-01-01,1,1,0,0,,1

  - name: bands_add_up_across_blocks_and_leave_out_null_scores
    model: agg_score_distribution
    overrides: *everything
    given:
      - input: ref('sub_evaluations')
        rows: [{score_from: 90, scored: 2}, {score_from: 90, scored: 3}, {score_from: null, scored: 0}]
    expect:
      rows: [{score_from: 90, score_to: 100, conversations: 5}]

  - name: criterion_rates_leave_out_unknowns_and_keep_revisions_apart
    model: agg_criterion_daily
    overrides: *everything
    given:
      - input: ref('sub_criteria')
        format: csv
        rows: |
          workspace,agent,local_date,criterion,criterion_revision,graded,successes,failures,scored,points_sum,score_sum
          w,a,2027-01-01,Budget,old,3,3,0,0,0,300
          w,a,2027-01-01,Budget,old,2,0,1,0,0,0
          w,a,2027-01-01,Budget,new,1,0,0,0,0,0
          w,a,2027-01-01,Urgency,only,3,0,0,2,5,100
      - input: ref('agg_grading_daily')
        rows: [{workspace: w, agent: a, local_date: 2027-01-01, grader: evaluation, eligible: 8}]
    expect:
      format: csv
      rows: |
        criterion_revision,eligible,graded,success_rate,mean_points,mean_score
        old,8,5,0.75,,75
        new,8,1,,,
        only,8,3,,2.5,50
