sources:
  - name: baremo_raw
    tables:
      - name: conversations
      - name: messages
      - name: workspaces
  - name: baremo_grading
    tables:
      - name: work
      - name: evaluations
      - name: judge_calls
      - name: objective_scores
      - name: sentiment_scores
      - name: quality_samples
      - name: learnings
        identifier: supported_learnings
      - name: trial_attempts
      - name: trial_results
