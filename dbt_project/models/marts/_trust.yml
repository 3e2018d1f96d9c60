models:
  - name: fct_labels
    description: One row per label and judge that has a verdict to set beside it. A label that has none has one row.
    config:
      meta: {follows: conversation, feeds_days: true}
      indexes: [{columns: [conversation_key]}, {columns: [workspace, agent]}]
    columns:
      - {name: conversation_key, data_type: bigint, description: "The key that joins every conversation-level mart."}
      - &workspace {name: workspace, data_type: text, description: "The workspace's name in the project file."}
      - &agent {name: agent, data_type: text, description: "The agent's name in the project file."}
      - {name: conversation_id, data_type: text, description: "The source's own id, unique in its workspace."}
      - {name: channel, data_type: text, description: "Where the conversation took place, if the source said."}
      - {name: local_date, data_type: date, description: "The verdict's local date, else that of the last message that the person read."}
      - &grader {name: grader, data_type: text, description: "evaluation, objectives or quality."}
      - &item {name: item, data_type: text, description: "The criterion, objective or quality check."}
      - &item_revision {name: item_revision, data_type: text, description: "Changes when the criterion or objective is edited. Empty for a check."}
      - &max_points {name: max_points, data_type: integer, description: "The most points possible. Null unless it is a score."}
      - {name: label, data_type: text, description: "What the person said: an outcome, or points."}
      - {name: is_random, data_type: boolean, description: "It was drawn at random, and given without the verdict in view."}
      - {name: is_latest, data_type: boolean, description: "False for a random label that a later one, not random, has corrected."}
      - {name: labeller, data_type: text, description: "Who gave it."}
      - {name: labelled_at, data_type: timestamptz, description: "When it was stored."}
      - &model {name: model, data_type: text, description: "The judge's model. Null where no verdict can be set beside a label."}
      - {name: verdict, data_type: text, description: "That judge's newest verdict on this revision, from no later messages than the person read."}
      - {name: reasoning, data_type: text, description: "The judge's explanation."}
      - {name: is_current_verdict, data_type: boolean, description: "No regrade has replaced the verdict."}
      - {name: agrees, data_type: boolean, description: "label = verdict."}

  - name: agg_calibration
    description: One row per judge and revision of a criterion, objective or check. One with no labels has one row.
    config:
      meta: {follows: agent}
    columns:
      - *workspace
      - *agent
      - *grader
      - *item
      - *item_revision
      - *max_points
      - *model
      - {name: labels, data_type: integer, description: "Labelled conversations that have this judge's verdict."}
      - {name: random_labels, data_type: integer, description: "Those whose label was drawn at random."}
      - {name: labels_without_verdict, data_type: integer, description: "Labels of this revision that no judge has a verdict for."}
      - {name: agreed, data_type: integer, description: "Labels that equal the verdict."}
      - {name: agreement, data_type: double precision, description: "agreed / labels, from 0 to 1."}
      - {name: agreement_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: agreement_high, data_type: double precision, description: "The upper end."}
      - {name: positives, data_type: integer, description: "Labels of success, met or pass, or of more than half the points."}
      - {name: true_positives, data_type: integer, description: "Those where the judge said so too."}
      - {name: negatives, data_type: integer, description: "Labels of failure, partial, not_met or fail, or of half the points or fewer."}
      - {name: true_negatives, data_type: integer, description: "Those where the judge said so too."}
      - {name: sensitivity, data_type: double precision, description: "true_positives / positives."}
      - {name: sensitivity_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: sensitivity_high, data_type: double precision, description: "The upper end."}
      - {name: specificity, data_type: double precision, description: "true_negatives / negatives."}
      - {name: specificity_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: specificity_high, data_type: double precision, description: "The upper end."}
      - {name: balanced_accuracy, data_type: double precision, description: "The mean of sensitivity and specificity. Guessing gets 0.5."}
      - {name: balanced_accuracy_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: balanced_accuracy_high, data_type: double precision, description: "The upper end."}
      - {name: kappa, data_type: double precision, description: "Cohen's kappa over every outcome, with quadratic weights for points. Guessing gets 0, and no disagreement 1."}
      - {name: mean_points_error, data_type: double precision, description: "For a score, the mean distance in points between label and verdict."}
      - {name: confusion, data_type: jsonb, description: "The confusion matrix, as a list of label, verdict and count."}
      - {name: positives_needed, data_type: integer, description: "How many more positives would make 10."}
      - {name: negatives_needed, data_type: integer, description: "How many more negatives would make 10."}
      - {name: labels_needed, data_type: integer, description: "The fewest more labels that could make 30, with 10 of each side. Until it is 0, the figures are too loose to rely on."}

  - name: agg_corrected_rates
    description: One row per period and revision of a yes/no criterion, objective or check that has random labels. Filter on period.
    config:
      meta: {follows: agent}
    constraints: [{type: primary_key, columns: [workspace, agent, grader, item, item_revision, period]}]
    columns:
      - *workspace
      - *agent
      - *grader
      - *item
      - *item_revision
      - {name: period, data_type: text, description: "all, or a month such as 2027-03."}
      - {name: first_date, data_type: date, description: "The period's first day with a randomly labelled conversation. The rates start here."}
      - {name: last_date, data_type: date, description: "Its last such day. The rates end here."}
      - {name: judged, data_type: integer, description: "Current verdicts that take a side."}
      - {name: judge_yes, data_type: integer, description: "Those of success, met or pass."}
      - {name: judge_rate, data_type: double precision, description: "judge_yes / judged, with the judge's errors in it."}
      - {name: judge_rate_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: judge_rate_high, data_type: double precision, description: "The upper end."}
      - {name: labels, data_type: integer, description: "Random labels that take a side."}
      - {name: label_yes, data_type: integer, description: "Those of success, met or pass."}
      - {name: label_rate, data_type: double precision, description: "label_yes / labels."}
      - {name: label_rate_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: label_rate_high, data_type: double precision, description: "The upper end."}
      - {name: is_evenly_sampled, data_type: boolean, description: "The labels are spread over the days as the conversations are. If not, there is no corrected rate."}
      - {name: corrected_rate, data_type: double precision, description: "The rate that people would find if they labelled every conversation, estimated by PPI++."}
      - {name: corrected_rate_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: corrected_rate_high, data_type: double precision, description: "The upper end."}
      - {name: effective_labels, data_type: double precision, description: "How many labels it would take to be as precise without the judge."}

  - name: agg_regressions
    description: One row per fall that chance does not explain, in a criterion, an objective, a check, or "all checks".
    config:
      meta: {follows: agent}
    constraints: [{type: primary_key, columns: [workspace, agent, grader, item, item_revision, detected_on]}]
    columns:
      - *workspace
      - *agent
      - *grader
      - *item
      - *item_revision
      - {name: fell_on, data_type: date, description: "The local day on which it seems to have begun."}
      - {name: detected_on, data_type: date, description: "The local day whose results made it clear. A row for today may go again."}
      - {name: baseline_total, data_type: integer, description: "Results in the 28 days before it began."}
      - {name: baseline_good, data_type: double precision, description: "Those that went well. A score counts for its share of the points."}
      - {name: baseline_rate, data_type: double precision, description: "baseline_good / baseline_total."}
      - {name: baseline_rate_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: baseline_rate_high, data_type: double precision, description: "The upper end."}
      - {name: total, data_type: integer, description: "Results from fell_on to detected_on."}
      - {name: good, data_type: double precision, description: "Those that went well."}
      - {name: rate, data_type: double precision, description: "good / total. The days were picked for being bad, so it tends to overstate the fall."}
      - {name: rate_low, data_type: double precision, description: "The lower end of its 95% interval."}
      - {name: rate_high, data_type: double precision, description: "The upper end."}

unit_tests:
  - name: judges_are_apart_and_an_item_needs_thirty_labels
    model: agg_calibration
    overrides: &everything {macros: {in_batch: "true"}}
    given:
      - input: ref('fct_labels')
        format: csv
        rows: |
          conversation_key,workspace,agent,grader,item,item_revision,model,label,verdict,is_latest,is_random
          1,w,a,quality,tone,r,good,pass,pass,true,true
          2,w,a,quality,tone,r,good,fail,fail,true,false
          2,w,a,quality,tone,r,good,pass,fail,false,true
          1,w,a,quality,tone,r,lenient,pass,pass,true,true
          2,w,a,quality,tone,r,lenient,fail,pass,true,false
          3,w,a,quality,tone,r,,fail,,true,false
      - input: ref('int_item_days')
        format: sql
        rows: |
          select 'w' as workspace, 'a' as agent, 'quality' as grader, 'handoff' as item, 'r' as item_revision,
              null::integer as max_points
    expect:
      format: csv
      rows: |
        item,model,labels,random_labels,labels_without_verdict,balanced_accuracy,kappa,negatives_needed,labels_needed
        tone,good,2,1,1,1,1,9,28
        tone,lenient,2,1,1,0.5,0,9,28
        handoff,,0,0,0,,,10,30

  - name: only_random_current_labels_count_for_their_days
    model: agg_corrected_rates
    overrides: *everything
    given:
      - input: ref('fct_labels')
        format: csv
        rows: |
          workspace,agent,grader,item,item_revision,local_date,label,verdict,is_random,is_current_verdict
          w,a,quality,tone,r,2027-01-31,pass,pass,true,true
          w,a,quality,tone,r,2027-02-01,fail,pass,true,true
          w,a,quality,tone,r,2027-02-01,not_applicable,pass,true,true
          w,a,quality,tone,r,2027-02-01,fail,fail,false,true
          w,a,quality,tone,r,2027-02-02,fail,fail,true,false
      - input: ref('int_item_days')
        format: sql
        rows: |
          select 'w' as workspace, 'a' as agent, 'quality' as grader, 'tone' as item, 'r' as item_revision,
              date '2027-01-30' + n as local_date, 8 as judge_yes, 2 as judge_no
          from generate_series(0, 3) as n
    expect:
      format: csv
      rows: |
        period,first_date,last_date,judged,judge_rate,labels,label_yes,corrected_rate
        all,2027-01-31,2027-02-01,20,0.8,2,1,0.5
        2027-01,2027-01-31,2027-01-31,10,0.8,1,1,1
        2027-02,2027-02-01,2027-02-01,10,0.8,1,0,0

  - name: a_lasting_fall_is_one_row_and_a_rise_is_none
    model: agg_regressions
    overrides: *everything
    given:
      - {input: ref('agg_quality_daily'), rows: []}
      - input: ref('int_item_days')
        format: sql
        rows: |
          select 'w' as workspace, 'a' as agent, 'quality' as grader, item, '' as item_revision,
              date '2027-01-01' + n as local_date, case when (n < 31) = (item = 'falls') then 10 else 25 end as failures,
              50 as total
          from generate_series(0, 90) as n, unnest(array['falls', 'rises']) as item
    expect:
      format: csv
      rows: |
        item,fell_on,detected_on,baseline_total,baseline_rate,total,rate
        falls,2027-02-01,2027-02-01,1400,0.8,50,0.5
