-- What has been pulled from each Postgres source. A slice is an hour of its cursor column, or a thousand ids.
create table baremo_raw.source_slices (
    source   text not null,
    slice    bigint not null,
    checksum text not null,
    primary key (source, slice)
);

-- When every slice of a source was last compared, and under which settings.
create table baremo_raw.source_sweeps (
    source          text primary key,
    settings_digest text not null,
    swept_at        timestamptz not null
);
