-- Chatwoot's messages, in the shape that its API gives them. Private notes never leave its database.
select
    m.id,
    c.display_id as conversation_id,
    m.message_type,
    m.content,
    m.private,
    m.status,
    m.created_at,  -- In UTC.
    m.content_attributes,
    m.sender_type,
    json_build_object('id', m.sender_id, 'name', u.name, 'email', u.email) as sender,
    json_build_object(
        'status', case c.status when 1 then 'resolved' end,
        'channel', i.channel_type,
        'meta', json_build_object('sender', json_build_object('id', c.contact_id, 'name', v.name))
    ) as conversation,
    (
        select json_agg(
            json_build_object(
                'data_url', a.external_url,
                'file_type', (array['image', 'audio', 'video', 'file', 'location'])[a.file_type + 1]
            )
            order by a.id
        )
        from attachments as a where a.message_id = m.id
    ) as attachments
from messages as m
join conversations as c on c.id = m.conversation_id
left join inboxes as i on i.id = m.inbox_id
left join contacts as v on v.id = c.contact_id
left join users as u on u.id = m.sender_id and m.sender_type = 'User'
where m.account_id = {account_id}
    and (cardinality({inbox_ids}::bigint[]) = 0 or m.inbox_id = any({inbox_ids}::bigint[]))
    and m.private is not true
    and m.message_type <> 2
