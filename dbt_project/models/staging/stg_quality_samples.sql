-- Every such grade of each changed conversation, current or not.
select * from {{ source('baremo_grading', 'quality_samples') }}
where {{ in_batch('conversation') }}
