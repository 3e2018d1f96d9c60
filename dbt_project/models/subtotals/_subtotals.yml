models:
  - name: sub_statuses
    description: One row per block of conversations, agent, local day and grader.
    config: {meta: {follows: conversation}}
  - name: sub_evaluations
    description: One row per block of conversations, agent, local day and ten-point band of overall scores.
    config: {meta: {follows: conversation}}
  - name: sub_criteria
    description: One row per block of conversations, agent, local day and revision of a criterion.
    config: {meta: {follows: conversation}}
  - name: sub_objective_evaluations
    description: One row per block of conversations, agent and local day.
    config: {meta: {follows: conversation, empty_without: objective_scores}}
  - name: sub_objectives
    description: One row per block of conversations, agent, local day and revision of an objective.
    config: {meta: {follows: conversation, empty_without: objective_scores}}
  - name: sub_sentiment
    description: One row per block of conversations, agent, local day and sentiment.
    config: {meta: {follows: conversation, empty_without: sentiment_scores}}
  - name: sub_calls
    description: One row per block of calls, agent, local day, grader and model.
    config: {meta: {follows: call}}

unit_tests:
  - name: coverage_counts_what_is_owed_beside_what_is_graded
    model: sub_statuses
    overrides: &first_block {macros: {changed_blocks: select 0}}
    given:
      - input: ref('fct_grading_status')
        format: csv
        rows: |
          conversation_key,grader,status,is_stale,has_grade,is_eligible
          1,evaluation,graded,false,true,true
          2,evaluation,waiting,true,true,true
          3,evaluation,failed,false,false,true
          4,evaluation,skipped,false,false,true
          511,evaluation,skipped,false,false,false
          512,evaluation,graded,false,true,true
    expect:
      rows:
        - {conversations: 5, eligible: 4, graded: 2, stale: 1, waiting: 1, skipped: 2, failed: 1}

  - name: bands_include_their_lower_edge_and_the_top_one_includes_100
    model: sub_evaluations
    overrides: *first_block
    given:
      - input: ref('fct_evaluations')
        format: csv
        rows: |
          conversation_key,overall_score,agent_version
          1,0,1
          2,59.9,1
          3,59.999999999999993,1
          4,60,1
          5,90,3
          6,100,2
          7,,1
    expect:
      format: csv
      rows: |
        score_from,graded,scored,oldest_agent_version
        0,1,1,1
        50,1,1,1
        60,2,2,1
        90,2,2,2
        ,1,0,1

  - name: criteria_count_each_outcome_and_results_without_evidence
    model: sub_criteria
    overrides: *first_block
    given:
      - input: ref('fct_criterion_results')
        format: csv
        rows: |
          conversation_key,criterion,criterion_revision,outcome,points,score,checked_citations,dropped_citations
          1,Budget,old,success,,100,1,0
          2,Budget,old,success,,100,0,2
          3,Budget,old,success,,100,2,0
          4,Budget,old,failure,,0,1,0
          5,Budget,old,unknown,,,0,0
          6,Budget,new,unknown,,,0,0
          1,Urgency,only,scored,4,80,1,0
          2,Urgency,only,scored,1,20,1,0
          3,Urgency,only,unscored,,,0,0
    expect:
      format: csv
      rows: |
        criterion_revision,graded,successes,failures,unknowns,scored,unscored,points_sum,score_sum,without_evidence,checked_citations,dropped_citations
        old,5,3,1,1,0,0,0,300,1,4,2
        new,1,0,0,1,0,0,0,0,0,0,0
        only,3,0,0,0,2,1,5,100,0,2,0

  - name: objectives_that_did_not_apply_are_counted_apart
    model: sub_objectives
    overrides: *first_block
    given:
      - input: ref('fct_objective_results')
        format: csv
        rows: |
          conversation_key,objective,outcome,score
          1,Offer,met,90
          2,Offer,partial,60
          3,Offer,not_met,0
          4,Offer,met,90
          5,Offer,not_applicable,
          1,Never,not_applicable,
    expect:
      format: csv
      rows: |
        objective,graded,applied,met,partial,not_met,score_sum
        Offer,5,4,2,1,1,240
        Never,1,0,0,0,0,0

  - name: regrades_are_counted_and_null_scores_left_out
    model: sub_objective_evaluations
    overrides: *first_block
    given:
      - input: ref('fct_objective_evaluations')
        format: csv
        rows: |
          conversation_key,score,is_problematic,review_status,evaluation_count
          1,90,false,,3
          2,30,true,pending,1
          3,30,true,reviewed,1
          4,,false,,1
    expect:
      rows: [{graded: 4, scored: 3, score_sum: 150, evaluations: 6, problematic: 2, pending_review: 1}]

  - name: a_conversation_that_only_the_live_check_has_seen_is_left_out
    model: sub_sentiment
    overrides: *first_block
    given:
      - input: ref('fct_conversation_sentiment')
        format: csv
        rows: |
          conversation_key,sentiment,frustration,was_frustrated
          1,neutral,high,true
          2,neutral,moderate,true
          3,neutral,low,false
          4,,high,true
    expect:
      rows: [{sentiment: neutral, graded: 3, frustrated: 2, highly_frustrated: 1}]

  - name: spend_counts_failed_calls_and_keeps_unknown_cost_apart
    model: sub_calls
    overrides: *first_block
    given:
      - input: ref('fct_judge_calls')
        format: csv
        rows: |
          call_id,grader,outcome,input_tokens,output_tokens,cost_usd,reserved_usd
          1,evaluation,answered,1000,100,0.25,1
          2,evaluation,truncated,1000,400,0.5,1
          3,evaluation,interrupted,,,,2
    expect:
      rows:
        - {calls: 3, failed_calls: 2, calls_of_unknown_cost: 1, input_tokens: 2000, output_tokens: 500, cost_usd: 0.75, budget_used_usd: 2.75}
