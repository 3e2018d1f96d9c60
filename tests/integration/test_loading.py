import os
from concurrent.futures import ThreadPoolExecutor

from baremo.readers import read_file
from baremo.readers.placement import Placement
from services import inbox, loading, triggers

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
    monkeypatch.setattr(loading, "BATCH_BYTES", 200)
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
    monkeypatch.setattr(loading, "BATCH_BYTES", 1)
    world.publish()
    path, seen = world.write(world.chat("a") + world.chat("b")), []
    with world.session() as session:
        placement = Placement(session.project.settings)
        items = read_file(path, "jsonl", placement)
        loading.load(session, "file", "", items, placement, lambda _: seen.append(world.grade().calls))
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
