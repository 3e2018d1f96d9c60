-- One row per changed conversation and agent whose objectives are graded.
{{ current_grades(ref('stg_objective_scores')) }}
