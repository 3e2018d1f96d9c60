create table baremo_grading.judge_calls (
    call_id            bigint generated always as identity primary key,
    workspace          text not null,
    agent              text not null,
    conversation_key   bigint,
    grader             text not null,
    provider           text not null,
    model              text not null,
    called_at          timestamptz not null,
    reserved_usd       numeric(20, 10) not null,
    outcome            text not null,
    input_tokens       integer,
    output_tokens      integer,
    cache_read_tokens  integer,
    cache_write_tokens integer,
    cost_usd           numeric(20, 10) check (cost_usd >= 0),  -- Null where it is unknown what was billed.
    seconds            real,
    error              text
);
create index on baremo_grading.judge_calls (conversation_key);

-- Calls that may be in flight. Those of a dead worker enter the ledger as of unknown cost.
create table baremo_grading.reservations (
    worker           integer not null,
    ticket           bigint not null,
    workspace        text not null,
    agent            text not null,
    conversation_key bigint,
    grader           text not null,
    provider         text not null,
    model            text not null,
    called_at        timestamptz not null,
    reserved_usd     numeric(20, 10) not null,
    primary key (worker, ticket)
);

-- What counts against the budget: known costs, and the reservation where the cost is unknown.
create table baremo_grading.daily_spend (
    workspace  text not null,
    local_date date not null,
    usd        numeric(20, 10) not null,
    unsure_usd numeric(20, 10) not null,  -- The part of it that may not have been billed.
    primary key (workspace, local_date)
);

-- What the history now waiting has cost, so that it gets one day's budget even across midnight.
create table baremo_grading.history_spend (
    workspace text primary key,
    usd       numeric(20, 10) not null
);
