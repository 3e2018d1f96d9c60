-- An agent's conversations in the order of its list. Those loaded with no times all share one moment.
drop index baremo_raw.conversations_workspace_last_message_at_idx;
create index conversations_listed on baremo_raw.conversations (workspace, agent, last_message_at, conversation_key);

-- A night's candidates: the agent's own conversations, and its replies in those of others.
create index conversations_timed on baremo_raw.conversations (workspace, agent, last_message_at, started_at)
    where not times_estimated;
create index messages_authored on baremo_raw.messages (author_agent, sent_at) where author_agent is not null;

-- What erasure and retention look for. The API adds a load for each request.
create index conversations_of_visitor on baremo_raw.conversations (visitor_id) where visitor_id is not null;
create index loads_refused on baremo_raw.loads (load_id) where error is not null;
create index rejected_rows_unerased on baremo_raw.rejected_rows (load_id) where content <> '(deleted)';
create index compared_quality on baremo_grading.compared_grades (graded_at) where grader = 'quality';
