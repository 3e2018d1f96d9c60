-- One row per changed conversation, agent and grader.
select * from {{ source('baremo_grading', 'work') }}
where {{ in_batch('conversation') }}
