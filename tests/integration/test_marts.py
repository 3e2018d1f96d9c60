import json
import os
import random
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date

from resources import dbt
from services.suggestions import merge_due
from tests.support.world import OFFER
from warehouse import changes
from warehouse.connection import connect, value


def contents(world):
    query = "select coalesce(jsonb_agg(t order by t::text), '[]') from baremo_analytics.{} as t"
    return {name: world.value(query.format(name)) for name in dbt.mart_names()}


def test_marts_follow_every_change_and_equal_a_full_rebuild(world, provider):
    provider.respond = lambda asked: asked.answer(c1={"evidence": [{"message": 1, "quote": "5.000"}]}, c2={"points": 4})
    # 04:30 UTC is 23:30 of the day before in Bogotá.
    for name in ("stays", "moves", "renumbered", "preview"):
        world.load(world.chat(name, sent_at="2027-03-08T04:30:00Z", channel="web", visitor_name="Ana"))
    world.grade()
    world.build_marts()
    world.db.execute("create view public.mine as select * from baremo_analytics.fct_evaluations")
    first = world.rows("select * from mine where conversation_id = 'stays'")[0]
    assert (first["overall_score"], first["local_date"], first["evaluation_count"]) == (90, date(2027, 3, 7), 1)
    labels = "select distinct result_label from baremo_analytics.fct_criterion_results order by 1 desc"
    assert world.column(labels) == ["success", "4 / 5"]
    assert world.build_marts().results == []

    world.load(world.chat("moves", "Vuelvo con 5.000") + world.chat("preview", is_test=True))
    world.grade()
    world.load(
        [
            world.row("visitor", "Hola", "renumbered", sent_at="2027-03-08T04:29:00Z"),
            world.row("visitor", conversation="open"),
        ]
    )
    refresh = world.build_marts()
    assert refresh.conversations == 4
    assert not [result for result in refresh.results if "sentiment" in result.unique_id or "trial" in result.unique_id]
    days = "select local_date::text, eligible, graded, mean_score from baremo_analytics.agg_evaluation_daily order by 1"
    assert world.db.execute(days).fetchall() == [("2027-03-07", 2, 2, 90), ("2027-03-10", 2, 1, 90)]
    evidence = "select conversation_id, message_number from baremo_analytics.fct_evidence where grader = 'evaluation'"
    assert dict(world.db.execute(evidence)) == {"stays": 1, "moves": 1, "renumbered": 2}
    assert world.value("select evaluation_count from mine where conversation_id = 'moves'") == 2
    assert world.value("select sum(calls) from baremo_analytics.agg_spend_daily") == len(provider.requests)

    world.workspace["timezone"] = "Europe/Madrid"
    world.publish()
    world.build_marts()
    assert world.value("select local_date from mine where conversation_id = 'stays'") == date(2027, 3, 8)

    incremental = contents(world)
    world.db.execute("drop schema baremo_analytics cascade; create schema baremo_analytics")
    world.build_marts()
    assert contents(world) == incremental


def test_a_change_adds_up_only_its_own_block_and_the_day_equals_a_rebuild(world, provider):
    chance = random.Random(3)
    provider.respond = lambda asked: asked.answer(c2={"points": chance.randrange(8)})
    world.agent["evaluation"]["criteria"][1]["max"] = 7  # Sevenths round differently in each order of adding.
    for first in (1, 500, 2000):
        world.db.execute(f"alter table baremo_raw.conversations alter conversation_key restart with {first}")
        world.load([row for number in range(first, first + 20) for row in world.chat(f"c{number}")])
    world.grade()
    world.build_marts()
    world.clock.advance(minutes=1)
    world.load(world.chat("c515", "Vuelvo"))
    world.grade()
    written = {result.unique_id.rpartition(".")[2]: result.rows for result in world.build_marts().results}
    assert (written["sub_criteria"], world.value("select count(*) from baremo_grading.sub_criteria")) == (2, 6)
    assert world.column("select graded from baremo_analytics.agg_criterion_daily") == [60, 60]

    refreshed = contents(world)
    world.db.execute("drop table baremo_grading.sub_criteria")
    assert world.build_marts().conversations == 60
    assert contents(world) == refreshed


def test_a_reader_sees_each_mart_whole_during_a_refresh_and_an_upgrade(world):
    world.load([row for number in range(30) for row in world.chat(f"c{number}")])
    world.grade()
    world.build_marts()
    world.db.execute("create view public.mine as select * from baremo_analytics.fct_criterion_results")
    counts = ", ".join(f"(select count(*) from baremo_analytics.{name})" for name in sorted(dbt.mart_names()))
    query = f"select array[{counts}, (select count(*) from mine)]::text"
    seen = {world.value(query)}
    # Holds each swap open between its delete and its insert, where a reader could be caught.
    world.db.execute("""
        create function linger() returns trigger language plpgsql as 'begin perform pg_sleep(0.2); return null; end';
        create trigger linger before insert on baremo_analytics.fct_criterion_results execute function linger()
    """)
    for change in (changes.note_everything, lambda db: db.execute("delete from baremo_grading.mart_build")):
        change(world.db)
        with ThreadPoolExecutor(1) as pool, connect(world.url) as reader:
            build = pool.submit(world.build_marts)
            while not wait([build], timeout=0.05).done:
                seen.add(value(reader, query))
            assert build.result().conversations == 30
    assert len(seen) == 1


def test_the_unit_tests_pass_and_the_data_tests_can_fail(world):
    world.load(world.chat())
    world.grade()
    world.build_marts()
    results = dbt.invoke(world.db, ["test", "--select=test_type:unit"])
    assert [result.message for result in results if not result.succeeded] == []
    tested = {result.unique_id.split(".")[2] for result in results}
    assert {table.name for table in dbt.tables() if table.name.startswith(("agg_", "sub_"))} <= tested

    changes.note_everything(world.db)
    changes.open_batch(world.db)
    world.db.execute(
        "update baremo_analytics.fct_criterion_results set points = 99; truncate baremo_analytics.fct_grading_status"
    )
    results = dbt.invoke(
        world.db,
        ["test", "--select=every_changed_conversation_has_a_status", "--select=criterion_results_are_in_range"],
    )
    assert [result.succeeded for result in results] == [False, False]


def test_the_settings_of_another_dbt_project_are_not_read(world, monkeypatch):
    (world.folder / ".env").write_text("DBT_EMPTY=true\nANOTHER_PROJECTS_KEY=secret\n")
    monkeypatch.chdir(world.folder)
    monkeypatch.setenv("DBT_ENGINE_EMPTY", "true")
    world.load(world.chat())
    world.grade()
    world.build_marts()
    assert world.value("select count(*) from baremo_analytics.fct_evaluations") == 1
    assert "ANOTHER_PROJECTS_KEY" not in os.environ


def test_every_mart_has_a_contract_and_describes_every_column():
    nodes = json.loads(dbt.manifest_path().read_text())["nodes"]
    for name in dbt.mart_names():
        mart = nodes[f"model.baremo.{name}"]
        assert mart["description"], name
        assert mart["config"]["contract"]["enforced"], name
        assert {"workspace", "agent"} <= mart["columns"].keys(), name
        assert [column for column, about in mart["columns"].items() if not about["description"]] == [], name


def test_the_other_graders_reach_their_marts(world, provider):
    def respond(asked):
        ratings = {"r1": {"sentiment": "negative", "frustration": "moderate"}, "r2": {"sentiment": "positive"}}
        evidence = [{"message": 2, "quote": "Perfecto"}]
        return asked.answer(
            **ratings,
            irritated=True,
            o1={"outcome": "partial", "score": 59, "evidence": evidence},
            recommendations=["Ofrece más."],
        )

    provider.respond = respond
    world.agent |= {"objectives": {"items": [OFFER]}, "sentiment": {}, "notify": ["file:alerts.log"]}
    world.publish()
    world.load(world.chat("done") + world.chat("done", "Gracias") + [world.row("visitor", conversation="live")])
    world.clock.advance(minutes=5)
    world.grade()
    world.do(merge_due)
    world.build_marts()
    sentiment = """
        select conversation_id, sentiment, frustration, worst_message_number
        from baremo_analytics.fct_conversation_sentiment order by 1
    """
    assert world.db.execute(sentiment).fetchall() == [("done", "positive", "moderate", 1), ("live", None, "high", 1)]
    assert world.column("select message_number from baremo_analytics.fct_message_sentiment order by 1") == [1, 3]
    assert world.column("select item from baremo_analytics.fct_evidence") == ["Offer an alternative"]
    overview = world.rows("select * from baremo_analytics.agg_objectives_overview order by period")
    assert [(r["mean_score"], r["success_rate"], r["pending_review"], r["pending_learnings"]) for r in overview] == [
        (59, 0, 1, 1)
    ] * 2
    (wide,) = world.rows("select * from baremo_analytics.fct_conversation_results where conversation_id = 'done'")
    assert (wide["evaluation_score"], wide["objectives_score"], wide["frustration"], wide["quality_status"]) == (
        60,
        59,
        "moderate",
        None,
    )

    assert "pending" in world.command("review").output
    world.command("review", "done")
    assert "done" not in world.command("review").output
    assert "done" in world.command("review", "--status", "reviewed").output
    world.command("learnings", "discard", 1)
    world.clock.advance(minutes=25)
    world.grade()
    world.build_marts()
    assert world.db.execute(sentiment).fetchall()[1] == ("live", "negative", "moderate", 1)
    overview = world.rows("select * from baremo_analytics.agg_objectives_overview")
    assert {(r["problematic"], r["pending_review"], r["pending_learnings"]) for r in overview} == {(1, 0, 0)}
