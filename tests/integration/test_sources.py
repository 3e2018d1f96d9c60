import json
from datetime import timedelta

import pytest
from dagster import DagsterInstance, RunRequest, build_sensor_context

from pipelines.factory import build_definitions
from pipelines.resources import Baremo
from services import pulling
from tests.support import formats
from warehouse.connection import connect

COLUMNS = {"conversation_id": "thread", "message_id": "id", "role": "direction", "text": "said", "sent_at": "at"}


@pytest.fixture
def theirs(new_database, monkeypatch):
    """The user's own database."""
    monkeypatch.setenv("CHATS_URL", url := new_database("template0"))
    with connect(url) as connection:
        connection.url = url
        yield connection


@pytest.fixture
def say(world, theirs):
    theirs.execute(
        "create table chats (id serial, thread text, direction text, said text, at timestamptz, card_token text)"
    )
    roles = {"in": "visitor", "out": "agent", "note": "ignore"}
    world.settings["sources"] = {"crm": {"url_env": "CHATS_URL", "table": "chats", "columns": COLUMNS, "roles": roles}}

    def say(text, direction="in", on=theirs, **ago):
        at = world.clock.now() - timedelta(**ago)
        on.execute("insert into chats values (default, 'c1', %s, %s, %s, 'tok_1')", [direction, text, at])

    return say


def pull(world, **options):
    (report,) = world.do(pulling.pull_all, **options)
    return report


@pytest.mark.parametrize("cursor", ["at", "id"])
def test_a_row_that_commits_late_or_shares_a_time_is_not_missed(world, theirs, say, cursor):
    world.settings["sources"]["crm"]["cursor"] = cursor
    with connect(theirs.url) as slow, slow.transaction():
        say("late", on=slow, minutes=70)
        say("seen", "out")
        say("private", "note")
        pull(world)
        assert (world.texts(), world.do(pulling.needs_run)) == (["seen"], None)
    say("tied")
    assert world.do(pulling.needs_run) == "the source crm has new rows"
    assert pull(world).new_messages == 2
    assert world.texts() == ["late", "seen", "tied"]
    assert world.do(pulling.needs_run) is None


def test_a_pull_reads_only_what_changed_and_a_sweep_finds_old_changes(world, theirs, say):
    for hours in range(10):
        say(str(hours), hours=hours)
    say("misdated", days=-900)
    assert pull(world).roles.total() == 11
    say("new", hours=1)
    say("imported", days=30)
    theirs.execute("update chats set said = 'edited' where said = '9'")
    theirs.execute("insert into chats (thread, direction, said) values ('c2', 'in', 'timeless')")
    assert (pull(world).roles.total(), pull(world).roles.total()) == (2, 0)
    world.clock.advance(hours=6)
    assert "due to be compared" in world.do(pulling.needs_run)
    report = pull(world)
    assert (report.roles.total(), report.new_messages, report.edited_messages) == (3, 2, 1)


def test_a_rejected_row_waits_through_later_pulls_until_the_mapping_or_the_row_is_mended(world, theirs, say):
    world.publish()
    say("Hola")
    say("Bip", "robot", days=2)
    say("Bop", "event")
    assert pull(world).rejected == 2
    assert "tok_1" not in str(world.rows("select * from baremo_raw.rejected_rows"))
    say("Adiós", "out")
    pull(world)
    assert (world.status(), world.value("select count(*) from baremo_raw.rejected_rows")) == ("waiting lost_rows", 2)
    theirs.execute("update chats set direction = 'out' where said = 'Bip'")
    world.command("ingest")
    assert world.column("select message_id from baremo_raw.rejected_rows") == ["3"]
    world.settings["sources"]["crm"]["roles"]["event"] = "ignore"
    pull(world)
    assert world.status() == "waiting still_active"


def test_a_query_is_pulled_and_cannot_write(world, theirs, say):
    source = world.settings["sources"]["crm"]
    del source["table"]
    source["query"] = "select * from chats where said like '%la' -- Only greetings.\n;"
    say("Hola")
    say("Adiós")
    pull(world)
    assert world.texts() == ["Hola"]
    source["query"] = "select nextval('chats_id_seq') as id, thread, direction, said, at from chats"
    assert "read-only" in pull(world).error


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"table": "chat"}, '"chat" does not exist'),
        ({"cursor": "said"}, "is of type text"),
        ({"columns": COLUMNS | {"text": "body"}}, "no body column"),
        ({"columns": COLUMNS | {"message_id": None}}, "`message_id: id`"),
        ({"url_env": "OTHER_URL"}, "OTHER_URL is not set"),
        ({"agent": "sales"}, "no agent 'sales'"),
    ],
)
def test_a_source_that_is_set_up_wrongly_says_how(world, say, change, cause):
    world.settings["sources"]["crm"] |= change
    ran = world.command("ingest")
    assert (ran.code, cause in ran.output) == (1, True)
    assert cause in world.command("check").output


def test_a_source_that_is_down_shows_no_secret_and_resumes_unaided(world, theirs, say, monkeypatch):
    say("Hola")
    host = theirs.url.partition("@")[2]
    for url in (f"postgresql://reader:s3cret@{host}", "s3cret"):
        monkeypatch.setenv("CHATS_URL", url)
        assert world.do(pulling.needs_run) is None
        world.clock.advance(minutes=2)
        shown = world.command("status").output
        assert "CHATS_URL" in shown
        assert "s3cret" not in shown + str(world.rows("select * from baremo_raw.loads"))
    monkeypatch.setenv("CHATS_URL", theirs.url)
    assert world.do(pulling.needs_run)
    pull(world)
    assert (world.texts(), "CHATS_URL" in world.command("status").output) == (["Hola"], False)


def test_the_sensor_starts_a_run_that_pulls(world, say):
    say("Hola")
    world.save()
    definitions = build_definitions(Baremo(world.folder, world.clock))

    def tick():
        with build_sensor_context(instance=DagsterInstance.ephemeral(), resources=definitions.resources) as context:
            return definitions.resolve_sensor_def("baremo_sources")(context)

    request = tick()
    config = {"ops": {"baremo_transcripts": request.run_config["ops"]["baremo_transcripts"]}}
    job = definitions.resolve_job_def("baremo_pipeline")
    assert job.execute_in_process(config, op_selection=["baremo_transcripts"]).success
    assert world.texts() == ["Hola"]
    assert not isinstance(tick(), RunRequest)


def test_the_chatwoot_preset_reads_its_database_as_its_api_would_give_it(world, theirs):
    theirs.execute("""
        create table messages (
            id serial, account_id int default 1, inbox_id int default 1, conversation_id int default 90, content text,
            message_type int, private boolean default false, status int default 0, sender_type text, sender_id bigint,
            content_attributes json default '"{}"', created_at timestamp(6)
        );
        create table conversations as select 90 as id, 7 as display_id, 0 as status, 5 as contact_id;
        create table inboxes as select 1 as id, 'Channel::Whatsapp' as channel_type;
        create table contacts as select 5 as id, 'Rosa' as name;
        create table users (id int, name text, email text);
        insert into users values (1, 'n8n', 'bot@example.com'), (2, 'Marta', 'marta@example.com');
        create table attachments (id serial, message_id int, file_type int, external_url text);
    """)

    def add(**row):
        row = {"created_at": formats.TIMES[-1].isoformat(), "message_type": 1, "sender_type": "User"} | row
        names = ", ".join(row)
        query = f"insert into messages ({names}) select {names} from json_populate_record(null::messages, %s)"
        theirs.execute(query, [json.dumps(row)])

    senders = [("Contact", 5), ("AgentBot", 2), ("Contact", 5), ("User", 1)]
    for (role, text, time), (kind, sender) in zip(formats.TRANSCRIPT, senders, strict=True):
        add(content=text, message_type=int(role == "agent"), sender_type=kind, sender_id=sender, created_at=str(time))
    add(content="Nota", sender_id=2, private=True)
    add(content="Asignada", message_type=2)
    add(content="De otra cuenta", sender_id=2, account_id=2)
    add(sender_id=2)
    theirs.execute("insert into attachments (message_id, file_type) values (8, 1)")
    source = {"preset": "chatwoot", "url_env": "CHATS_URL", "account_id": 1, "bots": ["bot@example.com"]}
    world.settings["sources"] = {"chatwoot": source}
    assert not pull(world).went_wrong
    stored = "select role, coalesce(file, text), stated_at from baremo_raw.messages order by message_number"
    assert world.db.execute(stored).fetchall() == [*formats.TRANSCRIPT, ("staff", "audio", formats.TIMES[-1])]

    theirs.execute("update messages set status = 3 where id = 4; update conversations set status = 1")
    pull(world)
    assert world.column("select message_id from baremo_raw.messages where failed") == ["4"]
    details = "select conversation_id, channel, visitor_name, end_marker_at from baremo_raw.conversations"
    assert world.db.execute(details).fetchall() == [("7", "whatsapp", "Rosa", formats.TIMES[-1])]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"table": "chats", "url_env": "postgresql://me:s3cret@db/chats"}, "must name an environment variable"),
        ({"table": "chats", "files": "*"}, "exactly one of"),
        ({"preset": "chatwoot", "url_env": "CHATS_URL"}, "add `account_id`"),
        ({"files": "*", "split_after": 12}, "its unit"),
        ({"files": "*", "columns": {"txt": "body"}}, "'text'"),
        ({"files": "*", "role": {}}, "Did you mean `roles`"),
    ],
)
def test_bad_settings_for_a_source_are_explained(world, source, cause):
    world.settings["sources"] = {"crm": source}
    ran = world.command("check", "--offline")
    assert (ran.code, cause in ran.output, "s3cret" in ran.output) == (2, True, False), ran.output
