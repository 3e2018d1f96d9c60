-- One row per changed conversation that has an evaluation.
{{ current_grades(ref('stg_evaluations')) }}
