-- A token is known by its SHA-256. Only the link that a server prints has a row for several workspaces.
create table baremo_grading.tokens (
    token_id   bigint generated always as identity primary key,
    digest     text not null,
    workspace  text not null references baremo_raw.workspaces on delete cascade,
    role       text not null check (role in ('ingest', 'viewer', 'reviewer', 'admin')),
    name       text not null,
    created_at timestamptz not null,
    expires_at timestamptz,
    revoked_at timestamptz,
    unique (digest, workspace)
);

-- A signed-in browser. It can do what its token can, for as long as that token stands.
create table baremo_grading.sign_ins (
    digest       text primary key,
    token_digest text not null,
    expires_at   timestamptz not null
);

-- With the queue's own indexes, this gives the backlog without reading what is graded.
create index work_stuck on baremo_grading.work (workspace, agent) where status = 'failed' or reason = 'needs_backfill';
create index work_sampled on baremo_grading.work (workspace, agent, part) where grader = 'quality';
