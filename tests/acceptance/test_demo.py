import json

from tests.support.world import run_command


def test_the_demo_grades_its_own_conversations_and_no_other(world):
    folder = world.folder / "demo"
    ran = run_command("demo", folder)
    assert ran.code == 0, ran.output
    for expected in (
        "recorded and model-written",
        "Best: ",
        "Worst: ",
        "USD",
        "Frustrated visitor",
        "top learning",
        "Try next",
    ):
        assert expected in ran.output
    assert "did not hold" not in ran.output
    assert world.value("select count(*) from baremo_analytics.fct_evaluations") == 59
    assert world.value("select sum(dropped_citations) from baremo_analytics.fct_criterion_results") == 0
    for mart in ("fct_objective_results", "fct_message_sentiment", "fct_quality_results", "fct_learnings"):
        assert world.value(f"select count(*) from baremo_analytics.{mart}") > 10
    assert len(list((folder / "regression_tests").iterdir())) == 1
    ages = world.column("select current_date - started_local_date from baremo_analytics.dim_conversations")
    assert min(ages) >= -1 and max(ages) <= 15

    changed = json.loads((folder / "conversations.jsonl").read_text().splitlines()[0]) | {
        "id": "mine",
        "metadata": None,
    }
    changed["messages"][0]["text"] += "!"
    assert run_command("run", world.write([changed]), "--project", folder).code == 1
    assert world.status("mine") == "waiting judge_not_recorded"
    ran = run_command("demo", world.folder / "another")
    assert (ran.code, "real conversations" in ran.output) == (2, True)


def test_the_demo_does_not_write_over_a_project(world):
    world.save()
    ran = run_command("demo", world.folder)
    assert (ran.code, "not empty" in ran.output) == (2, True)
