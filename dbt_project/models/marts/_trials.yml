models:
  - name: fct_trial_tasks
    description: One row per case, configuration and repetition, with its one outcome.
    config:
      meta: {follows: trial}
      indexes: [{columns: [trial_key]}, {columns: [configuration_key]}]
    constraints: [{type: primary_key, columns: [task_key]}]
    columns:
      - &trial_key {name: trial_key, data_type: bigint, description: "The trial's key."}
      - &configuration_key {name: configuration_key, data_type: bigint, description: "The frozen configuration's key."}
      - &workspace {name: workspace, data_type: text, description: "The workspace whose budget pays."}
      - &agent {name: agent, data_type: text, description: "trial: and the trial's name, as in the ledger."}
      - &trial {name: trial, data_type: text, description: "The trial's name."}
      - &configuration {name: configuration, data_type: text, description: "The configuration's name."}
      - &configuration_hash {name: configuration_hash, data_type: text, description: "Identifies all that can change its results."}
      - &task_key {name: task_key, data_type: bigint, description: "The task's key."}
      - &case_id {name: case_id, data_type: text, description: "The case's id."}
      - &case_set {name: case_set, data_type: text, description: "development or evaluation."}
      - &repetition {name: repetition, data_type: smallint, description: "1 to 3."}
      - {name: is_real, data_type: boolean, description: "Whether the request is real."}
      - {name: status, data_type: text, description: "finished, waiting, to_rerun (its case has changed) or superseded. Count only finished tasks for quality."}
      - {name: outcome, data_type: text, description: "accepted, accepted_after_correction or rejected. Null while it waits."}
      - {name: is_provisional, data_type: boolean, description: "No reviewer has decided."}
      - {name: reviewer, data_type: text, description: "Who decided."}
      - {name: abstained, data_type: boolean, description: "The record asks for review."}
      - {name: findings, data_type: jsonb, description: "Pairs of what was found and in which field."}
      - {name: critical_errors, data_type: "text[]", description: "invented_contact, mixed_senders or duplicate."}
      - &attempts {name: attempts, data_type: integer, description: "Attempts made."}
      - &failed_attempts {name: failed_attempts, data_type: integer, description: "Those that gave no usable answer."}
      - &attempts_of_unknown_cost {name: attempts_of_unknown_cost, data_type: integer, description: "Those whose cost is not known."}
      - &seconds {name: seconds, data_type: double precision, description: "Time of all attempts."}
      - &input_tokens {name: input_tokens, data_type: bigint, description: "Known prompt tokens."}
      - &output_tokens {name: output_tokens, data_type: bigint, description: "Known answer tokens."}
      - &cost_usd {name: cost_usd, data_type: double precision, description: "Known cost of all attempts."}
      - &review_seconds {name: review_seconds, data_type: double precision, description: "Time in review."}

  - name: fct_trial_attempts
    description: One row per attempt at a task, failed ones too.
    config:
      meta: {follows: trial}
      indexes: [{columns: [trial_key]}]
    constraints: [{type: primary_key, columns: [task_key, attempt]}]
    columns:
      - *trial_key
      - *configuration_key
      - *workspace
      - *agent
      - *trial
      - *configuration
      - *configuration_hash
      - *task_key
      - *case_id
      - *case_set
      - *repetition
      - {name: attempt, data_type: integer, description: "Its number in the task."}
      - {name: delivery, data_type: smallint, description: "Which arrival of the request it handled."}
      - {name: status, data_type: text, description: "answered, or what went wrong."}
      - {name: started_at, data_type: timestamptz, description: "When it started."}
      - {name: ended_at, data_type: timestamptz, description: "Null if it was interrupted."}
      - {name: seconds, data_type: double precision, description: "How long it took."}
      - {name: output, data_type: jsonb, description: "What came back. Masked for a real request."}
      - {name: error, data_type: text, description: "What went wrong. Masked for a real request."}
      - {name: input_tokens, data_type: integer, description: "Null if unknown."}
      - {name: output_tokens, data_type: integer, description: "Null if unknown."}
      - {name: cost_usd, data_type: "numeric(20, 10)", description: "Null if unknown."}
      - {name: decision, data_type: text, description: "The reviewer's decision on its task."}
      - {name: review_seconds, data_type: double precision, description: "The time of its task's review, repeated on each attempt."}

  - name: agg_trial_configurations
    description: One row per configuration and set of cases that has been run.
    config:
      meta: {follows: trial}
      indexes: [{columns: [trial_key]}]
    constraints: [{type: primary_key, columns: [configuration_key, case_set]}]
    columns:
      - *trial_key
      - *configuration_key
      - *workspace
      - *agent
      - *trial
      - *configuration
      - *configuration_hash
      - {name: contract_digest, data_type: text, description: "Compare only rows that share it."}
      - {name: is_current, data_type: boolean, description: "Whether it is in the trial's file as it stands."}
      - {name: frozen, data_type: jsonb, description: "All that its hash covers."}
      - *case_set
      - {name: cases, data_type: integer, description: "Cases with a finished task."}
      - {name: tasks, data_type: integer, description: "Finished tasks: the denominator of the counts below."}
      - {name: accepted, data_type: integer, description: "Accepted unchanged."}
      - {name: corrected, data_type: integer, description: "Accepted after correction."}
      - {name: rejected, data_type: integer, description: "Rejected."}
      - {name: provisional, data_type: integer, description: "With no decision from a reviewer."}
      - {name: abstentions, data_type: integer, description: "That ask for review."}
      - {name: critical_tasks, data_type: integer, description: "With a critical error."}
      - {name: tasks_to_rerun, data_type: integer, description: "Results whose case has changed since."}
      - *attempts
      - *failed_attempts
      - *attempts_of_unknown_cost
      - *seconds
      - *input_tokens
      - *output_tokens
      - *cost_usd
      - *review_seconds

unit_tests:
  - name: quality_counts_finished_tasks_and_cost_counts_them_all
    model: agg_trial_configurations
    given:
      - &one_configuration
        input: ref('stg_trial_configurations')
        format: sql  # It is ephemeral, so dbt cannot look up its columns.
        rows: >
          select 1 as trial_key, 1 as configuration_key, 'acme' as workspace, 'trial:crm' as agent, 'crm' as trial,
          'rules' as configuration, 'h' as configuration_hash, 'd' as contract_digest, true as is_current,
          '{}'::jsonb as frozen
      - input: ref('fct_trial_tasks')
        format: sql  # dbt cannot make up a column that is an array.
        rows: |
          select *, attempts - 1 as failed_attempts, 0 as attempts_of_unknown_cost, 2 as seconds,
              0 as input_tokens, 0 as output_tokens, 0 as review_seconds
          from (values
              (1, 'evaluation', 'a', 'finished', 'accepted', true, true, '{}'::text[], 3, 1),
              (1, 'evaluation', 'a', 'finished', 'accepted_after_correction', false, false, '{}', 1, 1),
              (1, 'evaluation', 'b', 'finished', 'rejected', true, false, '{duplicate}', 1, 1),
              (1, 'evaluation', 'c', 'to_rerun', 'rejected', true, true, '{duplicate}', 1, 1),
              (1, 'evaluation', 'd', 'waiting', null, true, false, '{}', 2, 1),
              (1, 'development', 'e', 'finished', 'accepted', false, false, '{}', 1, 0.5),
              (2, 'evaluation', 'a', 'finished', 'accepted', true, false, '{}', 1, 9)
          ) as tasks (
              configuration_key, case_set, case_id, status, outcome, is_provisional, abstained, critical_errors,
              attempts, cost_usd
          )
    expect:
      format: csv
      rows: |
        case_set,cases,tasks,accepted,corrected,rejected,provisional,abstentions,critical_tasks,tasks_to_rerun,attempts,cost_usd
        evaluation,2,3,1,1,1,2,1,1,1,8,5
        development,1,1,1,0,0,0,0,0,0,1,0.5

  - name: only_the_tasks_of_changed_trials_are_rebuilt
    model: fct_trial_tasks
    given:
      - *one_configuration
      - &two_tasks
        input: source('baremo_grading', 'trial_results')
        format: sql
        rows: |
          select key as configuration_key, key as task_key, 'a' as case_id, 'evaluation' as case_set, 1 as repetition,
              false as is_real, 'finished' as status, 'rejected' as outcome, 'rejected' as decision,
              false as is_provisional, 'ana' as reviewer, false as abstained, '[]'::jsonb as findings,
              '{}'::text[] as critical_errors, 2 as attempts, 1 as failed_attempts, 2 as attempts_of_unknown_cost,
              61 as seconds, 0 as input_tokens, 0 as output_tokens, 0 as cost_usd, 5 as review_seconds
          from generate_series(1, 2) as key
    expect:
      rows:
        - {task_key: 1, outcome: rejected, attempts: 2}

  - name: an_attempt_has_its_own_status_and_time_and_its_tasks_decision
    model: fct_trial_attempts
    given:
      - *one_configuration
      - *two_tasks
      - input: source('baremo_grading', 'trial_attempts')
        rows:
          - {task_key: 1, attempt: 1, status: timed_out, seconds: 60}
          - {task_key: 1, attempt: 2, status: answered, seconds: 1}
    expect:
      rows:
        - {attempt: 1, status: timed_out, seconds: 60, decision: rejected}
        - {attempt: 2, status: answered, seconds: 1, decision: rejected}
