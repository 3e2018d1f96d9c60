exposures:
  - name: review_app
    label: The review app
    type: application
    description: The pages that `baremo up` and `baremo serve` show, and their CSV exports.
    owner: {name: Baremo}
    depends_on:
      - ref('agg_calibration')
      - ref('agg_corrected_rates')
      - ref('agg_criterion_daily')
      - ref('agg_evaluation_daily')
      - ref('agg_grading_daily')
      - ref('agg_objective_daily')
      - ref('agg_objective_evaluations_daily')
      - ref('agg_objectives_overview')
      - ref('agg_quality_daily')
      - ref('agg_score_distribution')
      - ref('agg_sentiment_daily')
      - ref('agg_spend_daily')
      - ref('fct_conversation_results')
      - ref('fct_evaluations')
      - ref('fct_labels')
      - ref('fct_learnings')
      - ref('fct_objective_evaluations')

  - name: worked_queries
    label: The analysts' worked queries
    type: analysis
    description: The ten queries in docs/analysts.md.
    owner: {name: Baremo}
    depends_on:
      - ref('agg_criterion_daily')
      - ref('agg_evaluation_daily')
      - ref('agg_objective_daily')
      - ref('agg_quality_daily')
      - ref('agg_spend_daily')
      - ref('fct_conversation_results')
      - ref('fct_conversation_sentiment')
      - ref('fct_criterion_results')
      - ref('fct_evaluations')
      - ref('fct_evidence')
      - ref('fct_grading_status')
