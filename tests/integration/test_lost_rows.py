import json

import pytest

from services import regrading
from tests.integration.test_loading import post
from tests.support import formats
from warehouse.work import Selection

WAITING = "waiting lost_rows"


@pytest.fixture(autouse=True)
def _published(world):
    world.publish()


def three(world, **middle):
    return [world.row("visitor", "Hola"), world.row("visitor", "Tengo 5.000 euros") | middle, world.chat()[1]]


@pytest.mark.parametrize("name", ["chats.jsonl", "mended.jsonl"])
@pytest.mark.parametrize(
    "fault", [{"role": "robot"}, {"sent_at": "soon"}, {"conversation_id": ""}, {"workspace": "acne"}, {"agent": "x"}]
)
def test_a_conversation_waits_until_its_row_is_mended(world, fault, name):
    world.load(world.write(three(world, **fault) + world.chat("whole"), "chats.jsonl"))
    world.grade()
    assert (world.status(), world.status("whole"), world.grades()) == (WAITING, "graded", [])

    world.load(world.write(three(world), name))
    world.grade()
    assert (world.status(), world.texts()[1]) == ("graded", "Tengo 5.000 euros")
    assert world.rows("select * from baremo_raw.rejected_rows") == []


def test_the_user_can_accept_the_loss_and_a_reload_does_not_undo_that(world):
    path = world.write(three(world, role="robot") + world.chat("c2") + [world.row("robot", "Bip", "c2")])
    assert world.command("ingest", path).code == 1
    assert "'robot' is unknown" in world.command("rejected").output
    assert "lost_rows" in world.command("status").output
    assert "Gave up 1 row" in world.command("rejected", "c1", "--accept").output
    world.load(path)
    world.grade()
    assert (world.status(), world.status("c2")) == ("graded", WAITING)
    assert world.value("select count(*) from baremo_raw.rejected_rows") == 2


def test_a_broken_line_holds_the_conversation_that_it_names_or_else_its_neighbours(world):
    lines = [json.dumps(row) for name in "abcd" for row in world.chat(name)]
    lines[2:2] = ["\x00\x00garbage"]
    path = world.folder / "chats.jsonl"
    path.write_text("\n".join(['{"conversation_id": "d", "role": "user", "te', *lines]))
    assert world.load(path).rejected == 2
    assert [world.status(name) == WAITING for name in "abcd"] == [True, True, False, True]


def test_deleting_the_row_from_its_file_mends_it_but_the_next_days_export_does_not(world):
    rows = three(world, role="robot")
    world.load(world.write(rows, "export.jsonl"))
    world.clock.advance(days=1)
    world.load(world.write(world.chat(text="Sigo aquí"), "export.jsonl"))
    assert world.status() == WAITING
    world.load(world.write([rows[0], rows[2]], "export.jsonl"))
    assert world.status() == "waiting queued"


def test_a_posted_row_that_was_rejected_holds_a_conversation_that_starts_later(world):
    first, reply = world.chat()
    post(world, first | {"role": "robot", "message_id": "m1"})
    post(world, reply)
    post(world, reply | {"text": "¿Algo más?"})
    assert (world.grade().calls, world.status()) == (0, WAITING)
    post(world, first | {"message_id": "m1", "text": "Mejor dicho"})
    assert world.status() == "waiting queued"


def test_a_refused_list_of_conversations_does_not_hold_back_their_full_copies(world):
    assert post(world, formats.intercom() | {"conversation_parts": None}).rejected == 1
    post(world, formats.intercom())
    assert world.status("007") == "waiting queued"
    assert world.column("select conversation_id from baremo_raw.rejected_rows") == ["007"]


def test_a_live_check_does_not_wait(world):
    world.workspace["notify"] = ["file:alerts.jsonl"]
    world.agent["sentiment"] = {"enabled": True}
    world.publish()
    world.load([world.row("robot"), world.row("visitor", "¡Otra vez no!")])
    assert (world.status(), world.status(grader="frustration")) == (WAITING, "waiting queued")


def test_a_backfill_does_not_grade_half_a_transcript(world):
    world.load(three(world, role="robot"))
    assert world.do(regrading.request_backfill, Selection())
    world.grade()
    assert (world.status(), world.grades()) == (WAITING, [])


def test_rows_of_another_agents_conversation_with_the_same_id_hold_nothing(world):
    world.workspace["agents"]["sales"] = {}
    world.load(world.chat(), agent="support")
    report = world.load([world.row("visitor", "Otra"), world.row("agent", "Más")], agent="sales")
    assert [rejection.line for rejection in report.examples] == [1, 2]
    world.grade()
    assert world.status() == "graded"
