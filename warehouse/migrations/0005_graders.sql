-- A review holds for one grade. A later grade that is still problematic is pending again.
create table baremo_grading.reviews (
    conversation_key bigint not null references baremo_raw.conversations on delete cascade,
    agent            text not null,
    fingerprint      text not null,
    reviewed_at      timestamptz not null,
    reviewer         text not null,
    primary key (conversation_key, agent)
);

create view baremo_grading.objective_scores as
select grades.*, reviews.reviewed_at is not null as is_reviewed
from baremo_grading.grades left join baremo_grading.reviews using (conversation_key, agent, fingerprint)
where grader = 'objectives';

create table baremo_grading.learnings (
    learning_key  bigint generated always as identity primary key,
    workspace     text not null,
    agent         text not null,
    text          text not null,
    first_seen_at timestamptz not null,
    status        text not null default 'pending' check (status in ('pending', 'applied', 'discarded')),
    applied_text  text,
    decided_at    timestamptz
);
create index on baremo_grading.learnings (workspace, agent);

-- Each distinct way that a recommendation has been put, and the learning that it was merged into.
create table baremo_grading.wordings (
    workspace     text not null,
    agent         text not null,
    digest        text not null,
    text          text not null,
    first_seen_at timestamptz not null,
    is_new        boolean not null default true,
    learning_key  bigint references baremo_grading.learnings on delete cascade,
    primary key (workspace, agent, digest)
);
create index on baremo_grading.wordings (workspace, agent) where is_new;
create index on baremo_grading.wordings (learning_key);

-- The recommendations of each conversation's current grade.
create table baremo_grading.recommendations (
    conversation_key bigint not null references baremo_raw.conversations on delete cascade,
    workspace        text not null,
    agent            text not null,
    digest           text not null,
    primary key (conversation_key, agent, digest)
);
create index on baremo_grading.recommendations (workspace, agent, digest);

create view baremo_grading.supported_learnings as
select *, (
    select count(distinct conversation_key) from baremo_grading.wordings
    join baremo_grading.recommendations using (workspace, agent, digest)
    where wordings.learning_key = learnings.learning_key
) as conversations
from baremo_grading.learnings;

create table baremo_grading.learning_merges (
    workspace text not null,
    agent     text not null,
    merged_at timestamptz not null,
    primary key (workspace, agent)
);

-- The outbox. A destination is known by a digest, since its URL may hold a secret.
create table baremo_grading.notifications (
    notification_id  bigint generated always as identity primary key,
    workspace        text not null,
    agent            text not null,
    topic            text not null,  -- Each destination hears of a topic once.
    destination      text not null,
    conversation_key bigint references baremo_raw.conversations on delete cascade,
    title            text not null,
    body             text,  -- Cleared once sent.
    created_at       timestamptz not null,
    due_at           timestamptz,
    attempts         integer not null default 0,
    error            text,
    sent_at          timestamptz,
    unique (topic, destination)
);
create index on baremo_grading.notifications (due_at) where due_at is not null;
create index on baremo_grading.notifications (conversation_key);

-- The one message of a conversation on which the agent was told to offer the team's help.
create table baremo_grading.handoff_offers (
    conversation_key bigint primary key references baremo_raw.conversations on delete cascade,
    message_id       text not null
);

-- Each draw of a quality sample: number 0 is the night's, and 1 to 3 are those of "grade today".
create table baremo_grading.quality_draws (
    workspace  text not null,
    agent      text not null,
    local_date date not null,
    number     integer not null check (number between 0 and 3),
    drawn_at   timestamptz not null,
    sampled    integer not null,
    primary key (workspace, agent, local_date, number)
);
create index on baremo_raw.conversations (workspace, last_message_at);
