import json
import os
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from baremo.readers import read_file, spool
from baremo.readers.placement import Placement
from services import inbox, loading, triggers
from services.loading import grouping, loader
from tests.support import formats
from tests.support.world import run_command

SNAPSHOT = """
    select (select jsonb_agg(c) from baremo_raw.conversations c), (select jsonb_agg(m) from baremo_raw.messages m) as m,
        (select jsonb_agg(w) from baremo_grading.work w) as w, (select count(*) from baremo_grading.changes)
"""


def test_loading_the_same_thing_twice_changes_nothing(world):
    calls = [{"name": "price", "arguments": {"sku": 4}}]
    path = world.write([*world.chat(metadata={"plan": "pro"}), world.row("agent", "", tool_calls=calls)])
    first, before = world.load(path), world.rows(SNAPSHOT)
    world.clock.advance(hours=1)
    again = world.load(path)
    assert world.rows(SNAPSHOT) == before
    assert (first.new_messages, again.new_messages, again.changed_conversations) == (3, 0, 0)
    assert "by role: visitor 1, agent 2" in again.describe()


def test_late_and_edited_messages_are_stored_in_place(world):
    world.load([world.row("visitor", "a", message_id=1, sent_at=world.ago(minutes=9)), world.row("agent", "c")])
    report = world.load(
        [world.row("visitor", "b", sent_at=world.ago(minutes=5)), world.row("visitor", "A", message_id=1, sent_at=None)]
    )
    assert world.texts() == ["A", "b", "c"]
    assert (report.new_messages, report.edited_messages) == (1, 1)


def test_rows_of_one_conversation_may_be_far_apart_in_a_large_file(world, monkeypatch):
    monkeypatch.setattr(grouping, "BATCH_BYTES", 200)
    monkeypatch.setattr(spool, "HELD_BYTES", 2000)
    world.load([world.row("visitor", "¿Hola?", f"c{n % 20}") for n in range(100)])
    assert world.column("select distinct message_count from baremo_raw.conversations") == [5]


def test_a_bad_row_is_set_aside_and_the_rest_loads(world):
    rows = [*world.chat("good"), world.row("robot", "Bip", "bad")]
    path = world.write(rows)
    assert world.load(path).rejected == 1
    (rejected,) = world.rows("select * from baremo_raw.rejected_rows")
    assert (rejected["file"], rejected["line"]) == (str(path), 3)
    assert "robot" in rejected["cause"]
    assert "Bip" in rejected["content"]
    assert len(world.texts("good")) == 2

    rows[2]["role"] = "bot"
    assert not world.load(world.write(rows, path.name)).went_wrong
    assert world.rows("select * from baremo_raw.rejected_rows") == []


def test_nothing_in_a_file_can_be_graded_until_all_of_it_is_in(world, monkeypatch):
    monkeypatch.setattr(grouping, "BATCH_BYTES", 1)
    world.publish()
    path, seen = world.write(world.chat("a") + world.chat("b")), []
    with world.session() as session:
        placement = Placement(session.project.settings)
        items = read_file(path, "jsonl", placement)
        loading.load(
            session, loading.Origin("file", True), items, placement, lambda _: seen.append(world.grade().calls)
        )
    assert seen == [0, 0]
    assert world.grade().calls == 2


def test_an_id_belongs_to_one_agent_in_its_workspace(world):
    world.workspace["agents"]["sales"] = {}
    world.settings["workspaces"]["other"] = {"agents": {"support": {}}}
    assert "--workspace" in world.load(world.chat()).examples[0].cause
    assert "--agent" in world.load(world.chat(), workspace="acme").examples[0].cause
    assert not world.load(
        [world.row("visitor", agent="sales", workspace="acme"), world.row("agent", workspace="acme")]
    ).rejected
    assert (
        "belongs to the agent 'sales'" in world.load(world.chat(), workspace="acme", agent="support").examples[0].cause
    )
    assert world.load(world.chat(), workspace="other").new_conversations == 1


def test_loads_at_the_same_time_lose_nothing(world):
    world.publish()
    files = [world.write([world.row("visitor", f"from {k}", f"c{n}") for n in range(50)]) for k in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(world.load, files))
    assert world.column("select distinct message_count from baremo_raw.conversations") == [4]
    assert world.value("select count(*) from baremo_raw.messages") == 200


def test_a_conversation_that_another_load_creates_meanwhile_is_merged_with_it(world, monkeypatch):
    monkeypatch.setattr(grouping, "BATCH_CONVERSATIONS", 2)
    world.publish()
    path = world.write([world.row("agent", "ours", name) for name in "abcde"])
    meanwhile = iter([[], [world.row("visitor", "theirs", "b", sent_at=world.ago(minutes=1))], []])
    placement = world.do(lambda session: Placement(session.project.settings))
    report = world.do(loading.load_file, path, placement, on_progress=lambda _: world.load(next(meanwhile)))
    assert [world.texts(name) for name in "abcde"] == [["ours"], ["theirs", "ours"], ["ours"], ["ours"], ["ours"]]
    assert (report.conversations, report.new_conversations, report.new_messages) == (5, 4, 5)
    assert world.value("select count(*) from baremo_grading.work where grader = 'evaluation'") == 5


@pytest.mark.parametrize("name", "abc")
def test_a_failure_in_any_batch_stores_none_of_the_file(world, monkeypatch, name):
    monkeypatch.setattr(grouping, "BATCH_CONVERSATIONS", 1)
    world.db.execute(f"alter table baremo_raw.messages add check (text <> '{name}')")
    with pytest.raises(psycopg.errors.CheckViolation):
        world.load([world.row("visitor", each, each) for each in "abc"])
    assert world.value("select count(*) from baremo_raw.conversations") == 0


def test_the_rows_that_a_load_reads_follow_its_size_whatever_the_statistics(world, monkeypatch):
    def rows(count, text):
        return [world.row(role, text, f"c{n:03}", message_id=role) for n in range(count) for role in ("user", "robot")]

    monkeypatch.setattr(grouping, "BATCH_CONVERSATIONS", 10)
    world.settings["sources"] = {"all": {"files": "*", "split_after": "1h"}}
    world.load(rows(5, "early"))
    world.db.execute("analyze")
    read = """
        select max(pg_stat_get_xact_tuples_returned(pg_class.oid)) from pg_class
        where relnamespace::regnamespace::text in ('baremo_raw', 'baremo_grading')
    """
    with world.session() as session, session.connection.transaction():
        for text in ("first", "edited"):
            loading.load_file(session, world.write(rows(400, text)), Placement(session.project.settings))
        assert 400 < session.connection.execute(read).fetchone()[0] < 400 * 20


def test_the_inbox_loads_a_file_once_it_has_settled_and_again_if_it_changes(world):
    def drop(rows, name):
        now = world.clock.now().timestamp()
        os.utime(world.write(rows, f"inbox/{name}"), (now, now))

    world.workspace["agents"]["sales"] = {}
    drop(world.chat(), "acme/sales/chats.jsonl")
    drop(world.chat("half"), "upload.jsonl.part")
    drop([], "notes.docx")
    assert world.do(triggers.inbox_needs_run) is None
    world.clock.advance(seconds=2)
    assert world.do(triggers.inbox_needs_run) == "2 new files in the inbox"
    assert [report.went_wrong for report in world.do(inbox.load_inbox)] == [False, True]
    assert world.column("select agent from baremo_raw.conversations") == ["sales"]
    assert world.do(triggers.inbox_needs_run) is None

    drop([world.row("visitor", "Más")], "acme/sales/chats.jsonl")
    world.clock.advance(seconds=2)
    world.do(inbox.load_inbox)
    assert len(world.texts()) == 3


def post(world, body, **options):
    with world.session() as session:
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        return loading.load_body(session, body, Placement(session.project.settings, **options))


def test_the_inbox_reads_a_file_that_went_wrong_again_once_the_settings_change(world):
    os.utime(world.write([world.row("huésped")], "inbox/chats.jsonl"), (0, 0))
    assert [report.rejected for report in world.do(inbox.load_inbox)] == [1]
    assert world.do(inbox.load_inbox) == []
    world.settings["sources"] = {"hotel": {"files": "Chats*", "roles": {"Huésped": "visitor"}}}
    assert [report.new_messages for report in world.do(inbox.load_inbox)] == [1]
    world.settings["sources"]["hotel"]["split_after"] = "1d"
    assert world.do(inbox.load_inbox) == []


def test_bodies_in_any_format_can_be_posted_at_once(world):
    world.publish()
    hooks = [formats.chatwoot_webhook(message) for message in formats.chatwoot_messages()]
    with ThreadPoolExecutor(4) as pool:
        assert not any(report.went_wrong for report in pool.map(lambda hook: post(world, hook), hooks * 2))
    assert world.texts("007") == [text for _, text in formats.SAID]
    assert "not an xlsx workbook" in post(world, b"PK\x03\x04").error


def test_a_posted_trace_replaces_the_history_that_a_later_one_carried(world):
    first, second = formats.opentelemetry()
    assert [post(world, body).new_messages for body in (second, first, second)] == [4, 2, 0]
    assert world.texts("007") == [text for _, text in formats.SAID]
    assert world.column("select stated_at from baremo_raw.messages order by message_number") == formats.TIMES


def test_any_split_order_or_repetition_of_identified_messages_gives_the_same_warehouse(world):
    world.publish()
    rows = [
        world.row(("visitor", "agent")[n % 2], f"text {n % 3}", f"c{n % 5 % 2}", message_id=n, ended=n == 7)
        | {"sent_at": world.ago(hours=(40, 40, 30, 2, 2, 2, 2, 1, 0, 0)[n]), "channel": "web"}
        for n in range(10)
    ]
    content = """
        select to_jsonb(c) || to_jsonb(m) || to_jsonb(w) - '{id, revision}'::text[] || '{"conversation_key": 0}'
        from baremo_raw.conversations c join baremo_raw.messages m using (conversation_key)
        join baremo_grading.work w using (conversation_key) order by conversation_id, message_number, grader
    """

    def warehouse_after(loads):
        with session.connection.transaction(force_rollback=True):
            for load in loads:
                loading.load_body(session, formats.jsonl(load).encode(), Placement(session.project.settings))
            return session.connection.execute(content).fetchall()

    @settings(max_examples=40)
    @given(st.lists(st.sampled_from(rows), max_size=6).flatmap(lambda extra: st.permutations(rows + extra)), st.data())
    def check(shuffled, data):
        cuts = sorted(data.draw(st.sets(st.integers(1, len(shuffled) - 1), max_size=5)))
        assert warehouse_after(shuffled[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)) == expected

    with world.session() as session:
        expected = warehouse_after([rows])
        assert len(expected) >= len(rows)
        check()


@pytest.mark.parametrize(
    ("module", "limit", "value"), [(loader, "MAX_CONVERSATION_MESSAGES", 3), (grouping, "MAX_CONVERSATION_BYTES", 600)]
)
def test_a_conversation_past_the_limit_is_set_aside_and_the_rest_loads(world, monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    report = world.load([*world.chat("long") * 20, *world.chat("short")])
    assert "'long' is over the limit" in report.examples[0].cause
    assert world.column("select conversation_id from baremo_raw.conversations") == ["short"]


def test_nul_and_half_characters_are_harmless_wherever_they_stand(world):
    odd = "a\x00b\ud800"
    report = world.load([world.row("visitor", odd, odd, metadata={odd: odd}, step=odd), world.row(odd, odd, odd)])
    assert (report.new_messages, report.rejected, world.texts("ab\ufffd")) == (1, 1, ["ab\ufffd"])


def test_init_proposes_a_mapping_that_loads_the_file(world, tmp_path):
    path, project = tmp_path / "atención-2027-03.csv", tmp_path / "new"
    path.write_text(
        "Informe de marzo\n\nNº ticket;Sentido;Lo dicho;Cuándo;Sucursal\n"
        "007;entrante;¿Abren hoy?;13/02/2027 10:00;Norte\n007;saliente;Sí, hasta las seis;13/02/2027 10:01;Norte\n"
        "007;supervisión;Le llamo yo;13/02/2027 10:02;Norte\n",
        encoding="cp1252",
    )
    ran = run_command("init", project, "--from", path)
    assert "# TODO supervisión: which is it?" in ran.output
    assert 'files: "atención-*.csv"' in ran.output
    assert "'supervisión' is unknown" in run_command("ingest", path, "--project", project).output

    file = project / "baremo.yaml"
    file.write_text(file.read_text().replace("# TODO supervisión: which is it?", "supervisión: staff"))
    assert run_command("ingest", path, "--project", project).code == 0
    assert world.column("select role from baremo_raw.messages order by message_number") == ["visitor", "agent", "staff"]
    before = file.read_text()
    assert "Add this to" in run_command("init", project, "--from", path).output
    assert file.read_text() == before


@pytest.fixture
def thread(world):
    """Loads messages of one endless thread, each some hours ago, and returns its conversations."""
    world.settings["sources"] = {"whatsapp": {"files": "*", "split_after": "12h"}}

    def load(*hours, **fields):
        world.load([world.row("visitor", str(h), "+57300", sent_at=world.ago(hours=h), **fields) for h in hours])
        ids = world.column("select conversation_id from baremo_raw.conversations order by started_at")
        return {id: [int(text) for text in world.texts(id)] for id in ids}

    return load


def test_a_long_silence_starts_a_new_conversation(thread):
    expected = {"+57300@2027-03-08T13:00:00Z": [50, 40, 30], "+57300@2027-03-09T21:00:00Z": [18, 7, 1]}
    thread(50)
    thread(18, 40, 30)
    assert thread(7, 1) == thread(1, 7, 18, 30, 40, 50) == expected


def test_late_messages_join_the_conversation_that_they_lead_into_and_rename_none(thread):
    (first,) = thread(10)
    assert thread(60, 30, 20) == {"+57300@2027-03-08T03:00:00Z": [60], first: [30, 20, 10]}


def test_an_edit_stays_in_its_conversation_and_an_end_marker_ends_only_its_own(world, thread):
    thread(50, message_id="a")
    thread(1)
    world.load([world.row("visitor", "49", "+57300", message_id="a", sent_at=None)])
    world.load([{"conversation_id": "+57300", "ended": True, "sent_at": world.ago()}])
    assert list(thread(1).values()) == [[49], [1]]
    assert world.column("select end_marker_at is null from baremo_raw.conversations order by started_at") == [
        True,
        False,
    ]


def test_a_row_lost_from_a_thread_holds_its_conversations(world, thread):
    world.publish()
    parts = thread(50, 1)
    world.load([world.row("robot", "Bip", "+57300")])
    assert {world.status(part) for part in parts} == {"waiting lost_rows"}
    world.command("rejected", next(iter(parts)), "--accept")
    assert {world.status(part) for part in parts} == {"waiting queued"}


def test_correcting_the_timezone_moves_messages_with_no_offset_and_doubles_none(world):
    naive = [world.row(role, "Hola", sent_at="2027-03-01 10:00") for role in ("visitor", "visitor", "agent")]
    path = world.write([*naive, world.row("visitor", "Adiós", sent_at="2027-03-02T10:00:00Z")])
    world.load(path)
    world.grade()
    for zone, hour in (("Europe/Madrid", 9), ("Europe/Madrid", 9), ("UTC", 10), ("America/Bogota", 15)):
        world.workspace["timezone"] = zone
        world.load(path)
        assert [at.hour for at in world.column("select sent_at from baremo_raw.messages order by 1")] == [hour] * 3 + [
            10
        ]
    assert world.grade().calls == 0


def test_a_load_that_loses_a_deadlock_is_made_again(world):
    world.db.execute("""
        create sequence tries;
        create function deadlock_once() returns trigger language plpgsql as $$ begin
            if nextval('tries') = 1 then raise exception using errcode = 'deadlock_detected'; end if;
            return null;
        end $$;
        create trigger deadlock_once after insert on baremo_raw.messages execute function deadlock_once()
    """)
    assert world.load(world.chat()).new_messages == 2
    assert (world.value("select last_value from tries"), len(world.texts())) == (2, 2)
