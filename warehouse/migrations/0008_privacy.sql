-- The roles that `baremo db grant` has let in. Their privileges and policies are derived from this.
create table baremo_grading.access (
    role_name  text primary key,
    level      text not null check (level in ('scores', 'analyst', 'administrator')),
    workspaces text[] not null
);

-- The roles, tables and columns that those were last derived for.
create table baremo_grading.access_state (
    only_row boolean primary key default true check (only_row),
    digest   text not null
);

-- The owner of the tables administers them until someone else is named. A run may always publish a first version.
create function baremo_grading.refuse_unless_administrator() returns trigger language plpgsql as $$
declare
    administrators text[] := array(select role_name from baremo_grading.access where level = 'administrator');
begin
    if administrators <> '{}' and not exists (
        select from pg_roles as named, pg_roles as me
        where named.rolname = any(administrators) and me.rolname = current_user
          and (named.oid = me.oid or (not me.rolsuper and pg_has_role(named.oid, 'member')))
    ) then
        raise insufficient_privilege
            using message = 'only an administrator can publish (' || array_to_string(administrators, ', ') || ')';
    end if;
    return new;
end $$;
create trigger administrators_only before insert on baremo_grading.agent_versions for each row
    when (new.version > 1) execute function baremo_grading.refuse_unless_administrator();

-- What a later load must not bring back. An id may be a phone number or an address, so only its digest is kept.
create table baremo_raw.tombstones (
    digest text not null,  -- Of the kind (conversation, visitor or rejected row), workspace and id.
    since  timestamptz,  -- With the next, the times of the messages that it covers. Null is no limit.
    until  timestamptz
);
create index on baremo_raw.tombstones (digest);

-- Retention has deleted its words, and kept its scores.
alter table baremo_raw.conversations add column is_expired boolean not null default false;
create index on baremo_raw.conversations (last_message_at) where not is_expired;

-- Retention alone may rewrite a grade, to take the words out of it.
create or replace trigger append_only before update on baremo_grading.grades
    when (current_setting('baremo.expiring', true) is distinct from 'on')
    execute function baremo_grading.refuse_update();

-- A provider's error may repeat the prompt, and a call may come back after its conversation was erased.
create function baremo_grading.drop_late_error() returns trigger language plpgsql as $$
begin
    if not exists (
        select from baremo_raw.conversations where conversation_key = new.conversation_key and not is_expired
    ) then
        new.error := null;
    end if;
    return new;
end $$;
create trigger late_errors before insert on baremo_grading.judge_calls for each row
    when (new.error is not null and new.conversation_key is not null)
    execute function baremo_grading.drop_late_error();
create index on baremo_grading.judge_calls (workspace) where error is not null and conversation_key is null;
