-- One row per new call.
select * from {{ source('baremo_grading', 'judge_calls') }}
where {{ in_batch('call') }}
