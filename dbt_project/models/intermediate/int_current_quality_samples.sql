-- One row per changed conversation, agent and sampled day.
{{ current_grades(ref('stg_quality_samples')) }}
