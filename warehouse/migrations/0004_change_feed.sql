-- What has changed since the marts were last refreshed. Written with the change itself.
create table baremo_grading.changes (
    kind text not null,
    key  bigint not null
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000);

-- The changes that dbt is working on. They stay until a whole build has succeeded.
create table baremo_grading.mart_batch (
    kind text not null,
    key  bigint not null,
    primary key (kind, key)
);

-- The days that those changes touch, before and after. dbt fills it.
create table baremo_grading.mart_days (
    workspace  text not null,
    agent      text not null,
    local_date date not null,
    primary key (workspace, agent, local_date)
);

-- The dbt project that built the marts. A different one refreshes every row.
create table baremo_grading.mart_build (
    only_row       boolean primary key default true check (only_row),
    project_digest text not null
);
