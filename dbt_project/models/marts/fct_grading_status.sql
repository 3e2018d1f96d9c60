-- Quality may sample a conversation on several days. This shows the latest, and fct_quality_samples all.
select distinct on (work.conversation_key, work.agent, work.grader)
    work.conversation_key,
    work.workspace,
    work.agent,
    conversations.conversation_id,
    conversations.channel,
    coalesce(
        nullif(work.part, '')::date,
        (coalesce(work.graded_up_to, work.last_message_at) at time zone conversations.timezone)::date
    ) as local_date,
    work.grader,
    work.status,
    work.reason,
    work.is_stale,
    work.due_at,
    work.grade_id is not null and conversations.is_test is not true as has_grade,
    conversations.is_test is not true
    and (work.grade_id is not null or work.status <> 'skipped' or work.reason = 'needs_backfill') as is_eligible
from {{ ref('stg_work') }} as work
inner join {{ ref('stg_conversations') }} as conversations on work.conversation_key = conversations.conversation_key
where work.grader <> 'frustration'
order by work.conversation_key, work.agent, work.grader, work.part desc
