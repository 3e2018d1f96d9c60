select
    learnings.learning_key,
    learnings.workspace,
    learnings.agent,
    (learnings.first_seen_at at time zone workspaces.timezone)::date as local_date,
    coalesce(learnings.applied_text, learnings.text) as text,
    learnings.status,
    learnings.conversations::integer as conversations,
    learnings.decided_at
from {{ source('baremo_grading', 'learnings') }} as learnings
inner join {{ source('baremo_raw', 'workspaces') }} as workspaces on learnings.workspace = workspaces.name
where {{ in_batch('learning') }}
