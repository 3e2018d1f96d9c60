-- Every such grade of each changed conversation, current or not.
select * from {{ source('baremo_grading', 'objective_scores') }}
where {{ in_batch('conversation') }}
