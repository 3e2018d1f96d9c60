-- A claim by one of these is void. Clearing the claims themselves would read all work, since no index holds them.
create table baremo_grading.dead_workers (worker integer primary key);
