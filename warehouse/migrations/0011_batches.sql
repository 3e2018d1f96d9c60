alter table baremo_grading.work
    add column use_batch boolean,  -- What was asked for this once. Null follows the judge's `batch` setting.
    add column in_batch boolean not null default false;

alter table baremo_grading.judge_calls add column batch_call text;  -- Its id in a batch. Null for a live call.

-- One grader's calls for one agent. It holds no conversation's data, so its cost outlives an erasure.
create table baremo_grading.batches (
    token        text primary key,  -- Ours, and known before the provider has anything.
    workspace    text not null,
    agent        text not null,
    grader       text not null,
    judge        jsonb not null,  -- The settings that it was made with, which may since have changed.
    is_history   boolean not null,
    opened_at    timestamptz not null,  -- Its cost counts against this day's budget.
    worker       integer,  -- Whoever is still filling or sending it.
    state        text not null check (state in ('open', 'sending', 'sent', 'ended', 'collected', 'closed')),
    ceilings     float[] not null,  -- The most that each call can cost, by position.
    size         integer,  -- How many were sent.
    remote_id    text,
    sent_at      timestamptz,
    check_at     timestamptz,
    collected_at timestamptz,
    error        text,
    missing_since timestamptz,  -- When the provider began to say that it has no such batch.
    is_oversize  boolean not null,
    cache_saving_usd float,
    reserved_usd float not null
);
create index on baremo_grading.batches (workspace) where state <> 'closed';
create index on baremo_grading.batches (collected_at);

-- Work that is out. The prompt is not stored: `terms` is enough to write it again.
create table baremo_grading.batch_requests (
    work_id          bigint primary key references baremo_grading.work on delete cascade,
    conversation_key bigint not null references baremo_raw.conversations on delete cascade,
    token            text not null references baremo_grading.batches,
    position         integer not null,
    terms            jsonb not null,
    uploads          jsonb,  -- What was read of its files, whose links may not last until the answer.
    conversation     jsonb,  -- As it was sent. Stored only if it changes while it is out.
    unique (token, position)
);
create index on baremo_grading.batch_requests (conversation_key);

-- Replies that have been collected and paid for, until a worker reads them.
create table baremo_grading.batch_replies (
    work_id          bigint primary key references baremo_grading.batch_requests on delete cascade,
    conversation_key bigint not null references baremo_raw.conversations on delete cascade,
    grader           text not null,
    reply            jsonb not null,
    others_succeeded boolean not null
);
create index on baremo_grading.batch_replies (conversation_key);

-- Whatever deletes a request, such as retention, must not leave its work waiting for ever.
create function baremo_grading.leave_batch() returns trigger language plpgsql as $$
begin
    update baremo_grading.work set in_batch = false where in_batch and id in (select work_id from gone);
    return null;
end $$;
create trigger leave_batch after delete on baremo_grading.batch_requests referencing old table as gone
    for each statement execute function baremo_grading.leave_batch();
