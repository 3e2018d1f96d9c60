-- Every such grade of each changed conversation, current or not.
select * from {{ source('baremo_grading', 'sentiment_scores') }}
where {{ in_batch('conversation') }}
