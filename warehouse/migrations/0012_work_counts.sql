-- How much work is in each state, so that `baremo status` reads none of it. A state's count is the sum of its
-- rows: writers only add rows, so that none waits for another, and each refresh of the marts folds them.
create table baremo_grading.work_counts (
    workspace text not null,
    agent     text not null,
    grader    text not null,
    status    text not null,
    reason    text,
    is_stale  boolean not null,
    count     bigint not null
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000);

create function baremo_grading.count_work() returns trigger language plpgsql as $$
begin
    if tg_op = 'INSERT' then
        insert into baremo_grading.work_counts
        select workspace, agent, grader, status, reason, is_stale, count(*) from new_work group by 1, 2, 3, 4, 5, 6;
    elsif tg_op = 'DELETE' then
        insert into baremo_grading.work_counts
        select workspace, agent, grader, status, reason, is_stale, -count(*) from old_work group by 1, 2, 3, 4, 5, 6;
    else
        insert into baremo_grading.work_counts
        select workspace, agent, grader, status, reason, is_stale, sum(change) from (
            select workspace, agent, grader, status, reason, is_stale, 1 as change from new_work
            union all
            select workspace, agent, grader, status, reason, is_stale, -1 from old_work
        ) as moves
        group by 1, 2, 3, 4, 5, 6 having sum(change) <> 0;
    end if;
    return null;
end $$;

create trigger count_inserted after insert on baremo_grading.work
    referencing new table as new_work execute function baremo_grading.count_work();
create trigger count_updated after update on baremo_grading.work
    referencing old table as old_work new table as new_work execute function baremo_grading.count_work();
create trigger count_deleted after delete on baremo_grading.work
    referencing old table as old_work execute function baremo_grading.count_work();

insert into baremo_grading.work_counts
select workspace, agent, grader, status, reason, is_stale, count(*) from baremo_grading.work group by 1, 2, 3, 4, 5, 6;

-- For one example of each trouble.
create index work_detail on baremo_grading.work (reason) where detail is not null;
