create table baremo_grading.trials (
    trial_key      bigint generated always as identity primary key,
    name           text not null unique,
    workspace      text not null references baremo_raw.workspaces,
    description    text not null,
    is_real        boolean not null,
    authorisation  text,
    retention_days integer  -- It outlives a switch to synthetic data, for the real cases already stored.
);

-- One row per revision of a case, which makes it the history of each label.
create table baremo_grading.trial_cases (
    case_key       bigint generated always as identity primary key,
    trial_key      bigint not null references baremo_grading.trials,
    case_id        text not null,
    case_set       text not null check (case_set in ('development', 'evaluation')),
    request_digest text not null,
    label_digest   text not null,
    label_reason   text,
    digest         text not null,
    is_real        boolean not null,
    definition     jsonb,  -- The request and its label. Null once a real one is past its retention.
    created_at     timestamptz not null,
    is_current     boolean not null
);
create unique index on baremo_grading.trial_cases (trial_key, case_id) where is_current;

create table baremo_grading.trial_configurations (
    configuration_key bigint generated always as identity primary key,
    trial_key         bigint not null references baremo_grading.trials,
    name              text not null,
    position          integer not null,
    hash              text not null,
    draft_hash        text not null,  -- Of the files alone, without the digest that a model server reports.
    contract_digest   text not null,
    contract          jsonb not null,
    frozen            jsonb not null,
    is_current        boolean not null,
    unique (trial_key, hash)
);

create table baremo_grading.trial_tasks (
    task_key            bigint generated always as identity primary key,
    configuration_key   bigint not null references baremo_grading.trial_configurations,
    case_key            bigint not null references baremo_grading.trial_cases,
    repetition          smallint not null,
    provisional_outcome text check (provisional_outcome in ('accepted', 'rejected')),  -- Null until it is over.
    abstained           boolean not null default false,
    findings            jsonb not null default '[]',
    critical_errors     text[] not null default '{}',
    unique (configuration_key, case_key, repetition),
    check (critical_errors = '{}' or provisional_outcome = 'rejected')
);

-- Written as an attempt starts, so that one which a crash cuts short is still counted.
create table baremo_grading.trial_attempts (
    task_key      bigint not null references baremo_grading.trial_tasks,
    attempt       integer not null,
    delivery      smallint not null,
    started_at    timestamptz not null,
    status        text not null default 'interrupted',
    ended_at      timestamptz,
    seconds       double precision,
    output        jsonb,
    error         text,
    input_tokens  integer,
    output_tokens integer,
    cost_usd      numeric(20, 10),
    primary key (task_key, attempt)
);

-- Stands for the destination. Each task starts with an empty one of its own.
create table baremo_grading.trial_destination (
    record_key bigint generated always as identity primary key,
    task_key   bigint not null references baremo_grading.trial_tasks,
    record     jsonb not null
);
create index on baremo_grading.trial_destination (task_key);

-- The newest decision on a task stands.
create table baremo_grading.trial_reviews (
    review_key  bigint generated always as identity primary key,
    task_key    bigint not null references baremo_grading.trial_tasks,
    outcome     text not null check (outcome in ('accepted', 'accepted_after_correction', 'rejected')),
    correction  jsonb,
    reviewer    text not null,
    reviewed_at timestamptz not null,
    seconds     double precision not null check (seconds >= 0)
);
create index on baremo_grading.trial_reviews (task_key);

-- One row per task, with its one outcome and the sum of its attempts. The report and the marts both read it.
create view baremo_grading.trial_results as
select
    tasks.task_key, cases.trial_key, tasks.configuration_key, cases.case_id, cases.case_set, cases.is_real,
    tasks.repetition,
    case
        when cases.is_current and tasks.provisional_outcome is null then 'waiting'
        when cases.is_current then 'finished'
        when tasks.provisional_outcome is not null and exists (
            select from baremo_grading.trial_cases as now
            where now.is_current and (now.trial_key, now.case_id) = (cases.trial_key, cases.case_id)
        ) and not exists (
            select from baremo_grading.trial_tasks as later join baremo_grading.trial_cases as revised using (case_key)
            where (later.configuration_key, later.repetition) = (tasks.configuration_key, tasks.repetition)
                and revised.case_id = cases.case_id and later.case_key > tasks.case_key
                and later.provisional_outcome is not null
        ) then 'to_rerun'
        else 'superseded'
    end as status,
    coalesce(reviews.decision, tasks.provisional_outcome) as outcome,
    reviews.decision is null as is_provisional,
    tasks.abstained, tasks.findings, tasks.critical_errors, attempts.*, reviews.*
from baremo_grading.trial_tasks as tasks
join baremo_grading.trial_cases as cases using (case_key)
cross join lateral (
    select count(*)::integer as attempts,
        count(*) filter (where status <> 'answered')::integer as failed_attempts,
        count(*) filter (where cost_usd is null)::integer as attempts_of_unknown_cost,
        coalesce(sum(seconds), 0) as seconds,
        coalesce(sum(input_tokens), 0) as input_tokens,
        coalesce(sum(output_tokens), 0) as output_tokens,
        coalesce(sum(cost_usd), 0)::double precision as cost_usd
    from baremo_grading.trial_attempts where task_key = tasks.task_key
) as attempts
cross join lateral (
    select (array_agg(outcome order by review_key desc))[1] as decision,
        (array_agg(reviewer order by review_key desc))[1] as reviewer,
        coalesce(sum(seconds), 0) as review_seconds
    from baremo_grading.trial_reviews where task_key = tasks.task_key
) as reviews;
