"""Nothing that is masked leaves the warehouse, by any way out."""

import json

from services.notifying import deliver_due
from tests.support.privacy import grade_everything, quoting, turn_everything_on

SAID = "Ya os la di antes: 4111 1111 1111 1111, ana@example.com"


def test_no_prompt_notification_or_regression_test_holds_a_card(world, provider):
    turn_everything_on(world)
    provider.respond = quoting
    call = {"id": "t1", "name": "pay", "arguments": '{"card": "4111111111111111"}'}
    world.load(
        [
            world.row("visitor", SAID, visitor_name="4111111111111111"),
            world.row("visitor", "4111-1111-1111-1111", step="Tarjeta"),
            world.row("agent", "", tool_calls=[call]),
            world.row("tool", "charged 4111111111111111"),
            world.row("agent", "Cobrado a la 4111.1111.1111.1111", ended=True),
        ]
    )
    grade_everything(world)
    world.do(deliver_due)
    assert world.command("quality", "convert", "c1").code == 0

    graders = set(world.column("select grader from baremo_grading.judge_calls"))
    assert graders == {"evaluation", "objectives", "sentiment", "frustration", "quality"}
    files = [world.folder / "alerts.txt", *(world.folder / "regression_tests").iterdir()]
    for text in [json.dumps(asked.body) for asked in provider.requests] + [path.read_text() for path in files]:
        assert "4111" not in text
        assert "card 1" in text
        assert "card 2" not in text
    for grader, rows in (("evaluation", "criteria"), ("objectives", "objectives")):
        row = world.grades(grader=grader)[0]["result"][rows][0]
        assert ([each["quote"] for each in row["evidence"]], row["dropped_citations"]) == ([SAID], 0)


def test_the_agents_own_address_has_one_placeholder_in_its_instructions_and_every_transcript(world, provider):
    world.settings["mask"] = {"emails": True}
    (world.folder / "agent.md").write_text("Write to\nhelp@acme.example")
    world.agent["instructions_file"] = "agent.md"
    world.load(world.chat("c1", f"{SAID} y help@acme.example") + world.chat("c2"))
    world.grade()
    (system,) = {asked.system for asked in provider.requests}
    assert r"Write to\n[email 1]" in system
    assert any("[card 1], [email 2] y [email 1]" in asked.user for asked in provider.requests)


def test_a_change_of_masking_regrades_nothing(world, provider):
    world.settings["mask"] = {"cards": False}
    world.load(world.chat(text=SAID))
    world.grade()
    world.settings["mask"] = {"emails": True}
    world.db.execute(
        "update baremo_grading.work set status = 'waiting', reason = 'queued', due_at = %s, is_backfill = true",
        [world.clock.now()],
    )
    assert world.grade().reused == 1
    assert [SAID in asked.user for asked in provider.requests] == [True]
