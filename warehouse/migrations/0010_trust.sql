-- What a person says of one criterion, objective or check in one conversation. It refers to no grade,
-- so a regrade leaves it standing. A random label is kept apart from any that was given with the verdict in view.
create table baremo_grading.labels (
    conversation_key bigint not null references baremo_raw.conversations on delete cascade,
    workspace        text not null,
    agent            text not null,
    grader           text not null check (grader in ('evaluation', 'objectives', 'quality')),
    item             text not null,
    item_revision    text not null,
    is_random        boolean not null,
    labeller         text not null,
    label            text not null,
    max_points       integer,
    read_up_to       timestamptz not null,  -- A verdict that read later messages is about something else.
    labelled_at      timestamptz not null,
    label_number     bigint generated always as identity,  -- The highest counts.
    primary key (conversation_key, agent, grader, item, item_revision, is_random, labeller)
);
create index on baremo_grading.labels (workspace, agent, grader, item, item_revision);

-- What the random queue has handed to each labeller. Only an answer to one of these is a random label.
create table baremo_grading.label_draws (
    draw_id          bigint generated always as identity primary key,
    conversation_key bigint not null references baremo_raw.conversations on delete cascade,
    workspace        text not null,
    agent            text not null,
    grader           text not null,
    labeller         text not null,
    agent_version    integer not null,
    read_up_to       timestamptz not null,
    drawn_at         timestamptz not null,
    unique (workspace, agent, grader, labeller)
);
create index on baremo_grading.label_draws (conversation_key);

-- What `baremo compare` has paid for. None of it is ever a current grade.
create table baremo_grading.compared_grades (
    conversation_key  bigint not null references baremo_raw.conversations on delete cascade,
    agent             text not null,
    grader            text not null,
    fingerprint       text not null,
    criteria_per_call integer not null,
    result            jsonb not null,
    cost_usd          double precision not null,
    graded_at         timestamptz not null,
    primary key (conversation_key, agent, fingerprint, criteria_per_call)
);

-- A grade's result as one row for each thing that it rules on. Points are written as text.
create function baremo_grading.verdicts_of(grader text, result jsonb)
returns table (item text, item_revision text, verdict text, max_points integer, reasoning text)
language sql immutable as $$
    select entry ->> 'criterion', entry ->> 'revision', coalesce(entry ->> 'points', entry ->> 'outcome'),
        (entry ->> 'max_points')::integer, entry ->> 'reasoning'
    from jsonb_array_elements(result -> 'criteria') as entry where grader = 'evaluation'
    union all
    select entry ->> 'objective', entry ->> 'revision', entry ->> 'outcome', null, entry ->> 'analysis'
    from jsonb_array_elements(result -> 'objectives') as entry where grader = 'objectives'
    union all
    select key, '', value ->> 'verdict', null, value ->> 'explanation'
    from jsonb_each(result -> 'checks') where grader = 'quality'
    union all
    select key, '', result ->> key, null, null
    from unnest(array['sentiment', 'frustration']) as key where grader = 'sentiment'
$$;

-- What a verdict or a label counts for, from 0 to 1. Null where it takes no side.
create function baremo_grading.value_of(verdict text, max_points integer) returns double precision
language sql immutable
return case
    when verdict in ('success', 'met', 'pass') then 1
    when verdict in ('failure', 'partial', 'not_met', 'fail') then 0
    when verdict ~ '^\d+$' then verdict::double precision / max_points
end;
