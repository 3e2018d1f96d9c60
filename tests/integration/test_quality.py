import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta

import pytest

from baremo.errors import UserError
from services import regrading, sampling
from services.retention import enforce_retention
from warehouse.work import Selection


@pytest.fixture(autouse=True)
def only_quality(world):
    del world.agent["evaluation"]
    (world.folder / "support.md").write_text("El plan cuesta 90 euros.")
    world.agent |= {
        "tool_calling": True,
        "instructions_file": "support.md",
        "quality": {"daily": True, "sample_size": 10},
    }


def night(world):
    world.publish()
    draws = world.do(sampling.draw_nights)
    world.grade()
    return [(str(draw.day), draw.sampled) for draw in draws]


def today(world):
    world.publish()
    (draw,) = world.do(sampling.draw_today)
    world.grade()
    return draw.sampled, draw.uses_left


def chats(world, count, prefix="c", **fields):
    world.load([row for n in range(count) for row in world.chat(f"{prefix}{n}", **fields)])


def sampled(world):
    query = "select conversation_id from baremo_grading.work join baremo_raw.conversations using (conversation_key)"
    return set(world.column(f"{query} where grader = 'quality'"))


def result(world, conversation="c1"):
    return world.grades(conversation, "quality")[-1]


def test_it_needs_recorded_tool_calls_and_a_known_sample_size(world):
    world.agent["tool_calling"] = False
    with pytest.raises(UserError, match="against its tool results"):
        world.publish()
    world.agent["quality"] = {"daily": False}
    with pytest.raises(UserError, match="tool_calling: true"):
        today(world)
    world.agent["quality"] = {"sample_size": 40}
    with pytest.raises(UserError, match="multiple of 50"):
        world.publish()


@pytest.mark.parametrize(
    ("zone", "day", "starts", "ends"),
    [
        ("America/Santiago", "2027-04-03", "2027-04-03T03:00Z", "2027-04-04T04:00Z"),  # 23:00 comes twice.
        ("America/Santiago", "2027-09-05", "2027-09-05T04:00Z", "2027-09-06T03:00Z"),  # Midnight is skipped.
        ("Europe/Madrid", "2027-03-27", "2027-03-26T23:00Z", "2027-03-27T23:00Z"),  # That night has no 02:00.
        ("Europe/Madrid", "2027-10-30", "2027-10-29T22:00Z", "2027-10-30T22:00Z"),  # That night has it twice.
        ("Europe/Madrid", "2027-10-31", "2027-10-30T22:00Z", "2027-10-31T23:00Z"),
        ("Asia/Kolkata", "2027-06-01", "2027-05-31T18:30Z", "2027-06-01T18:30Z"),
    ],
)
def test_each_local_day_runs_once_in_the_small_hours(world, zone, day, starts, ends):
    world.workspace["timezone"] = zone
    start, end, second = datetime.fromisoformat(starts), datetime.fromisoformat(ends), timedelta(seconds=1)
    world.clock.time = end
    for name, moment in (("before", start - second), ("first", start), ("last", end - second), ("after", end)):
        world.load(world.chat(name, sent_at=moment.isoformat()))
    assert night(world) == [(str(date.fromisoformat(day) - timedelta(days=1)), 1)]
    draws = []
    with world.session() as session:
        for _ in range(24):
            world.clock.advance(minutes=15)
            draws += [(world.clock.now() - end, str(draw.day), draw.sampled) for draw in sampling.draw_nights(session)]
    assert draws == [(timedelta(hours=2), day, 2)]


def test_nights_missed_in_the_last_seven_days_are_caught_up_and_older_ones_need_a_backfill(world):
    for days in (1, 7, 8):
        chats(world, 1, f"d{days}", sent_at=world.ago(days=days))
    assert night(world) == [("2027-03-03", 1), ("2027-03-09", 1)]
    chats(world, 1, "late-export", sent_at=world.ago(days=2))
    assert night(world) == [("2027-03-08", 1)]
    world.do(regrading.request_backfill, Selection(grader="quality"))
    assert world.grade().calls == 1


def test_a_candidate_has_a_delivered_reply_that_day_and_is_read_up_to_its_end(world, provider):
    then = world.ago(days=1)
    world.load(
        world.chat("both-days", sent_at=then)
        + world.chat("both-days", "DE HOY")
        + world.chat("preview", sent_at=then, is_test=True)
    )
    world.load([world.row("visitor", "Hola", "unanswered", sent_at=then), world.row("agent", "Hola", "unanswered")])
    world.load(world.chat("lost", sent_at=then, failed=True))
    night(world)
    assert sampled(world) == {"both-days"}
    assert "DE HOY" not in provider.requests[0].user
    world.clock.advance(days=1)
    night(world)
    assert [grade["part"] for grade in world.grades("both-days", "quality")] == ["2027-03-09", "2027-03-10"]


def test_the_sample_is_reproducible_and_uniform(world):
    world.agent["quality"]["sample_size"] = 200
    chats(world, 800, sent_at=world.ago(days=1))
    world.publish()
    samples = []
    for _ in range(2):
        world.db.execute("delete from baremo_grading.quality_draws; delete from baremo_grading.work")
        world.do(sampling.draw_nights)
        samples.append(sampled(world))
    assert samples[0] == samples[1]
    quarters = Counter(int(name[1:]) // 200 for name in samples[0])
    assert quarters.total() == 200
    assert all(34 <= quarters[n] <= 66 for n in range(4))  # Three standard deviations about 50.


def test_grade_today_works_with_daily_off_three_times_a_day_and_an_empty_request_is_not_counted(world):
    world.agent["quality"]["daily"] = False
    assert today(world) == (0, 3)
    chats(world, 14)
    assert [today(world) for _ in range(3)] == [(10, 2), (4, 1), (0, 1)]
    chats(world, 12, "more")
    assert today(world) == (10, 0)
    with pytest.raises(UserError, match="limit"):
        today(world)
    world.clock.advance(days=1)
    assert (night(world), today(world)) == ([], (0, 3))


def test_requests_at_once_share_the_limit_and_no_conversation(world):
    def ask(_):
        try:
            return world.do(sampling.draw_today)[0].sampled
        except UserError:
            return "refused"

    chats(world, 50)
    world.publish()
    with ThreadPoolExecutor(5) as pool:
        assert Counter(pool.map(ask, range(5))) == {10: 3, "refused": 2}
    assert len(sampled(world)) == 30


def test_the_night_reuses_todays_results_unless_they_are_stale(world, provider):
    chats(world, 3)
    today(world)
    world.clock.advance(minutes=1)
    world.load(world.chat("c1", "Otra cosa"))
    assert (world.grade().calls, world.status("c1", "quality")) == (0, "graded, stale")
    world.clock.advance(days=1)
    assert night(world) == [("2027-03-10", 3)]
    assert len(provider.requests) == 4


def test_switching_the_nights_off_stops_what_was_waiting(world):
    chats(world, 2, sent_at=world.ago(days=1))
    world.publish()
    world.do(sampling.draw_nights)
    world.agent["quality"]["daily"] = False
    world.publish()
    world.load([world.row("visitor")])
    assert (world.grade().calls, world.status("c1", "quality")) == (0, "skipped disabled")


@pytest.mark.parametrize(
    ("verdicts", "score"),
    [({}, 100), ({"tone": "fail"}, 75), ({"tone": "fail", "handoff": "not_applicable"}, 200 / 3)],
)
def test_one_call_to_the_agents_own_judge_gives_four_checks(world, provider, verdicts, score):
    world.judge["criteria_per_call"] = 1
    world.agent["judge"] = world.judge | {"model": "gpt-6.1-terra"}
    provider.respond = lambda asked: asked.answer(**{name: {"verdict": verdict} for name, verdict in verdicts.items()})
    world.load(world.chat())
    today(world)
    assert [asked.body["model"] for asked in provider.requests] == ["gpt-6.1-terra"]
    assert result(world)["score"] == score
    assert bool(result(world)["result"]["flag"]) == (score < 100)


def test_only_handoff_is_the_judges_to_call_not_applicable_and_a_flag_needs_its_account(world, provider):
    provider.script += [lambda asked: asked.answer(grounded={"verdict": "not_applicable"})]
    provider.script += [lambda asked: asked.answer(tone={"verdict": "fail"}, should_have="")]
    world.load(world.chat())
    today(world)
    assert len(provider.requests) == 3


@pytest.mark.parametrize(
    ("has_instructions", "results", "verdict"),
    [
        (True, ["t1"], "pass"),
        (False, ["t1"], "not_applicable"),
        (True, [], "not_applicable"),
        (True, ["t9"], "not_applicable"),
    ],
)
def test_grounded_needs_the_instructions_and_every_tool_result(world, provider, has_instructions, results, verdict):
    if not has_instructions:
        del world.agent["instructions_file"]
    call = world.row("agent", "", tool_calls=[{"id": "t1", "name": "price"}])
    world.load([call, *(world.row("tool", "90", tool_call_id=id) for id in results), *world.chat()])
    today(world)
    assert result(world)["result"]["checks"]["grounded"]["verdict"] == verdict
    assert ("grounded" in provider.requests[0].schema["properties"]) == (verdict == "pass")


def test_no_table_of_quality_holds_transcript_text_and_all_of_it_goes_after_ninety_days(world, provider):
    said = [
        "Mi correo es ana.ruiz@example.com y vivo en Chapinero",
        "Llámame Anita",
        "Te dejo el plan dorado en 12 euros",
    ]
    prose = f"Dijo «vivo en Chapinero» y {said[1].upper()}. Luego {said[2].lower()}, "
    prose += 'a ana.ruiz@example.com, con "plan dorado".'
    entry = {"verdict": "fail", "explanation": prose, "evidence": [{"message": 3, "quote": "plan dorado en 12 euros"}]}
    provider.respond = lambda asked: asked.answer(
        grounded=entry, reason=prose, what_happened=prose, should_have=prose, wrong_message=3
    )
    world.load(
        [
            world.row(role, text, message_id=n)
            for n, (role, text) in enumerate(zip(["visitor", "visitor", "agent"], said, strict=True))
        ]
    )
    today(world)
    world.build_marts()

    tables = world.column("select schemaname || '.' || tablename from pg_tables where schemaname ~ 'grading|analytics'")
    stored = str([world.rows(f"table {table}") for table in tables]).lower()
    assert not re.search("chapinero|anita|dorado|ana.ruiz", stored)
    (flagged,) = world.rows("table baremo_analytics.fct_quality_results")
    assert flagged["what_happened"] == "Dijo […] y […]. Luego […], a […], con […]."
    assert (flagged["is_flagged"], flagged["wrong_message_number"], flagged["local_date"]) == (
        True,
        3,
        date(2027, 3, 10),
    )
    assert world.value("select band from baremo_analytics.agg_quality_daily") == "amber"

    world.clock.advance(days=90, seconds=-1)
    assert world.do(enforce_retention) == 0
    world.clock.advance(seconds=1)
    assert world.do(enforce_retention) == 1
    world.build_marts()
    for table in ("fct_quality_results", "fct_quality_samples", "agg_quality_daily"):
        assert world.rows(f"table baremo_analytics.{table}") == []
    assert world.value("select quality_score from baremo_analytics.fct_conversation_results") is None
    assert len(world.texts()) == 3


def test_a_sampled_backfill_draws_no_past_night_and_a_whole_one_goes_after_live_work(world):
    for days in (20, 21, 22):
        chats(world, 2, f"d{days}", sent_at=world.ago(days=days))
    world.publish()
    world.do(regrading.request_backfill, Selection(), 2)
    assert sampled(world) == set()
    world.do(regrading.request_backfill, Selection())
    assert world.column("select priority from baremo_grading.work where grader = 'quality'") == [1] * 6


def test_history_with_no_times_does_not_take_over_a_day(world):
    chats(world, 40, "old", sent_at=None)
    chats(world, 4)
    assert today(world)[0] == 10
    assert {"c0", "c1", "c2", "c3"} < sampled(world)
    world.clock.advance(days=1)
    assert night(world) == [("2027-03-10", 4)]


def test_a_second_agent_is_not_held_to_the_first_ones_prompt_and_tool_names_are_kept(world, provider):
    world.agent["quality"]["enabled"] = False
    world.workspace["agents"]["billing"] = {"tool_calling": True}
    provider.respond = lambda asked: asked.answer(tone={"verdict": "fail"}, should_have="Usar lookup_price.")
    reply = world.row("agent", author_agent="billing", tool_calls=[{"name": "lookup_price"}])
    world.load([world.row("system", "SOLO SUPPORT"), reply, world.row("tool", "9")], agent="support")
    today(world)
    assert "SOLO SUPPORT" not in provider.requests[0].user
    assert result(world)["result"]["checks"]["grounded"]["verdict"] == "not_applicable"
    assert result(world)["result"]["flag"]["should_have"] == "Usar lookup_price."


def test_a_night_finds_an_agent_that_replied_only_in_the_conversations_of_another(world):
    world.workspace["agents"]["billing"] = world.agent
    yesterday = {"sent_at": world.ago(days=1), "agent": "support"}
    chats(world, 3, **yesterday)
    world.load([world.row("agent", "Pagado", "c1", author_agent="billing", **yesterday)])
    world.load([world.row("agent", "No llegó", "c2", author_agent="billing", failed=True, **yesterday)])
    world.publish()
    assert {draw.lane.agent: draw.sampled for draw in world.do(sampling.draw_nights)} == {"billing": 1, "support": 3}
    assert world.work("c1", "quality", "billing")["status"] == "waiting"
