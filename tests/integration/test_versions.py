from datetime import date

import pytest

from baremo.errors import UserError
from services import publishing, regrading
from services.estimating import estimate_due
from tests.support.world import POLITE
from warehouse.work import Selection


def edit(world, instructions="The visitor names an amount."):
    world.agent["evaluation"]["criteria"][0]["instructions"] = instructions


def versions_used(world, conversation="c1"):
    return [grade["agent_version"] for grade in world.grades(conversation)]


def test_the_first_run_publishes_the_draft_as_it_then_stands(world, provider):
    world.load(world.chat(sent_at=world.ago(days=400)))
    assert world.status() == "waiting not_published"
    edit(world)
    world.grade("evaluation")
    assert "names an amount" in provider.requests[0].system


def test_a_draft_changes_nothing_until_it_is_published(world, provider):
    world.workspace["agents"]["sales"] = {}
    assert len(world.publish()) == 2
    edit(world, "")
    assert world.do(publishing.unpublished_changes) == [("acme", "support")]
    world.load(world.chat(), agent="support")
    world.grade("evaluation")
    assert "states a budget" in provider.requests[0].system
    edit(world)
    assert world.publish() == [("acme", "support", 2, False)]
    assert world.publish() == world.do(publishing.unpublished_changes) == []


def test_an_edited_instructions_file_is_a_changed_draft(world):
    world.agent["instructions_file"] = "support.md"
    for number, text in enumerate(["Vende.", "Vende más."], 1):
        (world.folder / "support.md").write_text(text)
        assert world.publish() == [("acme", "support", number, False)]


def test_operating_settings_are_in_no_version_and_regrade_nothing(world):
    world.load(world.chat())
    world.grade()
    world.agent["judge"] = world.judge | {"model": "gpt-6.1-terra"}
    world.workspace["budget"] = {"daily_usd": 3}
    assert world.publish() == []
    assert world.grade().calls == 0
    world.load(world.chat("c2"))
    world.grade()
    assert world.grades("c2")[0]["model"] == "gpt-6.1-terra"


def test_incomplete_criteria_are_named_and_stop_publishing_only_while_evaluation_is_on(world):
    world.agent["evaluation"]["criteria"] += [{"name": "Tone"}, {"instructions": "Any."}, POLITE, POLITE]
    with pytest.raises(UserError) as error:
        world.publish()
    for fault in ('"Tone" is incomplete: give it `instructions`', "number 4 is incomplete", "more than one"):
        assert fault in str(error.value)
    world.agent["evaluation"]["enabled"] = False
    assert world.publish()


def test_a_conversation_uses_the_version_in_force_when_it_started(world):
    world.publish()
    world.clock.advance(hours=1)
    started = world.chat("under-1")
    world.load(world.chat("old-loaded-under-1", sent_at=world.ago(days=9)))
    world.clock.advance(hours=1)
    edit(world)
    world.publish()
    world.load(
        started
        + world.chat("under-2")
        + world.chat("old", sent_at=world.ago(days=9))
        + world.chat("untimed", sent_at=None)
    )
    world.grade()
    used = {name: versions_used(world, name) for name in ("under-1", "old-loaded-under-1", "under-2", "old", "untimed")}
    assert used == {"under-1": [1], "old-loaded-under-1": [1], "under-2": [2], "old": [2], "untimed": [2]}


def test_publishing_a_grader_as_off_stops_waiting_work_and_keeps_results(world):
    world.load([*world.chat("done"), world.row("visitor", conversation="open")])
    world.grade()
    world.agent["evaluation"]["enabled"] = False
    world.publish()
    assert (world.status("done"), world.status("open")) == ("graded", "skipped disabled")
    world.clock.advance(hours=1)
    world.load([world.row("visitor", "Sigo aquí", "open", ended=True)])
    assert world.grade("evaluation").calls == 0
    assert world.status("open") == "skipped disabled"


def test_publishing_it_as_off_stops_a_run_that_is_under_way(world, provider):
    def switch_off(asked):
        world.agent["evaluation"]["enabled"] = False
        world.publish()
        return asked.answer()

    world.judge["concurrency"] = 1
    world.load([row for n in range(30) for row in world.chat(f"c{n}")])
    provider.script.append(switch_off)
    assert world.grade("evaluation").calls <= 2
    assert (
        world.value("select count(*) from baremo_grading.work where status = 'waiting' and grader = 'evaluation'") == 0
    )


def test_an_agent_removed_from_the_file_is_published_as_off(world):
    world.publish()
    world.load([world.row("visitor")])
    world.workspace["agents"] = {"sales": {}}
    world.publish()
    assert world.status() == "skipped disabled"
    assert world.do(publishing.unpublished_changes) == []


def backfill(world, sample=None, **selection):
    world.publish()
    world.do(regrading.request_backfill, Selection(grader="evaluation", **selection), sample)
    estimated = sum(estimate.calls for estimate in world.do(estimate_due))
    assert world.grade("evaluation").calls == estimated
    return estimated


def test_a_backfill_pays_only_for_a_rubric_and_model_that_are_new(world):
    world.load(world.chat())
    world.grade()
    assert backfill(world) == 0
    edit(world)
    assert backfill(world) == 1
    edit(world, "The visitor states a budget.")
    assert backfill(world) == 0
    assert versions_used(world) == [1, 2, 3]
    world.judge["model"] = "gpt-6.1-terra"
    assert backfill(world) == 1
    assert world.work()["automatic_grades"] == 1


def test_a_backfilled_conversation_does_not_return_to_the_old_rubric(world):
    world.load(world.chat())
    world.grade()
    world.clock.advance(hours=1)
    edit(world)
    backfill(world)
    world.load(world.chat(text="Otra cosa"))
    world.grade()
    assert versions_used(world) == [1, 2, 2]


def test_a_backfill_takes_all_a_date_or_a_sample(world):
    # 04:00 UTC is still the day before in Bogotá.
    world.load([row for day in range(1, 9) for row in world.chat(f"c{day}", sent_at=f"2027-03-0{day}T04:00:00Z")])
    world.grade()
    edit(world)
    assert backfill(world, since=date(2027, 3, 6)) == 2
    edit(world, "Third wording.")
    assert backfill(world, sample=3) == 3
    assert backfill(world, sample=3) == 0
    assert backfill(world) == 5


def test_a_new_agents_unfinished_draft_does_not_stop_the_others(world):
    world.publish()
    world.workspace["agents"] |= {"sales": {"evaluation": {"criteria": [{"name": "Half done"}]}}, "billing": {}}
    published, (fault,) = world.do(publishing.publish_new_agents)
    assert [version.agent for version in published] == ["billing"]
    assert "incomplete" in fault


def test_a_backfill_ends_even_if_a_later_version_comes_to_apply(world):
    world.load(world.chat(message_id="m"))
    world.publish()
    world.do(regrading.request_backfill, Selection())
    world.clock.advance(hours=1)
    edit(world)
    world.publish()
    world.load([*world.chat(message_id="m"), world.row("visitor", ended=True)])
    assert world.grade().calls == 1
    assert (versions_used(world), world.status()) == ([2], "graded")
