-- Every evaluation of each changed conversation, current or not.
select * from {{ source('baremo_grading', 'evaluations') }}
where {{ in_batch('conversation') }}
