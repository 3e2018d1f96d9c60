"""Batch judging through the real SDKs, against a loopback server."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from baremo.graders import evaluation
from resources.judges import batch_api
from services import regrading, sampling, triggers
from services.retention import enforce_retention
from tests.support.batch_provider import GARBLED, OMITTED, UNANSWERED
from tests.support.batching import JUDGES, collect, drain, quoting, spend
from tests.support.provider import DROPPED, Error, Stopped
from tests.support.world import OFFER, POLITE
from warehouse import ledger
from warehouse.work import Selection

either_provider = pytest.mark.parametrize("world", JUDGES, indirect=True)
OUTCOMES = "select outcome from baremo_grading.judge_calls order by call_id"


@pytest.fixture
def world(world, request):
    world.judge |= JUDGES[getattr(request, "param", "openai")] | {"batch": ["evaluation"]}
    world.provider.respond = quoting
    return world


def send(world, chats=1):
    world.load([row for n in range(1, chats + 1) for row in world.chat(f"c{n}", f"Tengo {n}.000 euros")])
    return world.grade()


def funds(world):
    return ledger.read_funds(world.db, "acme", world.clock.now())


def needs_run(world):
    world.db.execute("delete from baremo_grading.changes")
    return world.do(triggers.work_needs_run)


def quotes(grade):
    return [citation["quote"] for citation in grade["result"]["criteria"][0]["evidence"]]


@either_provider
def test_work_waits_in_a_batch_and_each_answer_finds_its_conversation(world, provider):
    assert send(world, 3).batched == 3
    assert (world.status(), len(provider.out), provider.requests) == ("waiting in_batch", 1, [])
    assert funds(world).batched_today > 0
    world.clock.advance(minutes=5)
    assert world.grade().handled == 0

    tally = collect(world)
    assert (tally.graded.total(), tally.calls, tally.went_wrong) == (3, 3, False)
    assert [quotes(world.grades(f"c{n}")[0]) for n in (1, 2, 3)] == [[f"Tengo {n}.000 euros"] for n in (1, 2, 3)]
    assert spend(world) == pytest.approx(3 * (1000 * 0.05 + 100 * 0.25) / 1e6)
    assert (funds(world).batched_today, provider.copies) == (0, [])
    assert world.rows("select from baremo_grading.batch_requests") == []


def test_only_the_graders_named_are_batched(world):
    world.agent["sentiment"] = {}
    send(world)
    assert (world.status(), world.status(grader="sentiment")) == ("waiting in_batch", "graded")


def test_no_transcript_is_stored_for_a_conversation_that_stays_as_it_was(world):
    send(world)
    for table in ("batches", "batch_requests"):
        assert "euros" not in world.value(f"select t::text from baremo_grading.{table} as t")


def test_a_conversation_that_changes_gets_the_grade_for_what_was_read_and_is_planned_again(world, provider):
    world.load([world.row("visitor", "Tengo 5.000", message_id="m1")])
    world.clock.advance(hours=1)
    world.grade()
    for text in ("Ya no tengo nada", "Nada de nada"):
        world.load(
            [world.row("visitor", text, message_id="m1", sent_at=world.ago(hours=1)), world.row("visitor", text)]
        )
        world.grade()
    assert (world.status(), len(provider.batches)) == ("waiting in_batch", 1)

    collect(world)
    (first,) = world.grades()
    assert (quotes(first), first["message_ids"]) == (["Tengo 5.000"], ["m1"])
    assert world.status() == "waiting still_active, stale"
    world.clock.advance(hours=1)
    drain(world)
    assert (world.status(), quotes(world.grades()[1])) == ("graded", ["Nada de nada"])


def test_an_answer_is_read_under_the_settings_it_was_asked_with(world, provider):
    send(world)
    world.judge |= JUDGES["anthropic"] | {"criteria_per_call": 1, "batch": []}
    world.workspace["timezone"] = "Asia/Tokyo"
    world.settings["mask"] = {"phones": True}
    collect(world)
    assert (world.status(), world.grades()[0]["model"], len(provider.requests)) == ("graded", "gpt-6-luna", 1)


def test_a_backfill_asked_for_meanwhile_waits_for_the_batch_and_is_still_done(world, provider):
    send(world)
    world.agent["evaluation"]["criteria"].append(POLITE)
    world.publish()
    world.do(regrading.request_backfill, Selection(), use_batch=False)
    world.grade()
    assert (world.status(), provider.requests) == ("waiting in_batch", [])
    collect(world)
    assert ([grade["agent_version"] for grade in world.grades()], len(provider.batches)) == ([1, 2], 1)


def test_a_backfill_under_another_model_is_not_settled_by_the_batch_that_was_out(world):
    send(world)
    world.judge |= JUDGES["anthropic"]
    world.do(regrading.request_backfill, Selection())
    drain(world)
    assert [grade["model"] for grade in world.grades()] == ["gpt-6-luna", "claude-haiku-5-5"]


def test_split_criteria_take_a_round_each_and_the_last_sees_the_earlier_verdicts(world, provider):
    world.judge["criteria_per_call"] = 1
    send(world, 2)
    assert drain(world) == 2
    assert [len(batch.asked) for batch in provider.batches.values()] == [2, 2]
    assert "Earlier verdicts" in provider.requests[-1].user
    assert [row["outcome"] for row in world.grades()[0]["result"]["criteria"]] == ["success", "scored"]


@either_provider
def test_five_attempts_are_counted_across_batches(world, provider):
    provider.script += [Stopped("length"), Stopped("refusal"), "{}", "{}", "{}"]
    send(world)
    assert drain(world) == 5
    assert world.status() == "failed judge_invalid"
    assert world.column(OUTCOMES) == ["truncated", "refused", "invalid", "invalid", "invalid"]
    assert provider.requests[1].max_tokens == 2 * provider.requests[0].max_tokens
    assert "could not be used" in provider.requests[3].user

    provider.script += ["{}"]
    world.do(regrading.retry, Selection())
    drain(world)
    assert world.status() == "graded"


@either_provider
def test_a_partial_batch_keeps_its_answers_and_only_the_rest_is_asked_again(world, provider):
    provider.script += [quoting, UNANSWERED, Error(500), Error(400, {"message": "Not this one."})]
    send(world, 4)
    collect(world)
    statuses = sorted(world.status(f"c{n}") for n in (1, 2, 3, 4))
    assert statuses == ["failed judge_rejected", "graded", "waiting in_batch", "waiting judge_unavailable"]
    assert sorted(world.column(OUTCOMES)) == ["answered", "expired", "rejected", "unavailable"]
    drain(world)
    assert world.value("select count(*) from baremo_grading.grades") == 3
    assert spend(world) == pytest.approx(3 * 0.000075)


@either_provider
@pytest.mark.parametrize("result", [OMITTED, GARBLED], ids=["omitted", "garbled"])
def test_a_call_missing_from_the_results_is_of_unknown_cost(world, provider, result):
    provider.script += [result]
    send(world, 2)
    drain(world)
    assert (world.status("c1"), world.status("c2")) == ("graded", "graded")
    assert funds(world).unsure_today > 0
    assert len(provider.requests) == 3


def test_an_answer_whose_prompt_cannot_be_rebuilt_is_entered_as_invalid(world, monkeypatch):
    send(world)
    monkeypatch.setattr(evaluation, "note", lambda *_: "An upgrade has added this to the prompt.")
    drain(world)
    assert (world.status(), world.column(OUTCOMES)) == ("graded", ["invalid", "answered"])


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS", 2), ("MAX_BYTES", 7_000)])
def test_batches_are_kept_within_the_limits(world, provider, monkeypatch, limit, value):
    monkeypatch.setattr(batch_api, limit, value)
    send(world, 5)
    assert [len(batch.asked) for batch in provider.out] == [2, 2, 1]


@either_provider
def test_a_batch_that_the_provider_finds_too_large_is_halved(world, provider):
    provider.most_requests = 2
    assert not send(world, 8).went_wrong
    assert [len(batch.asked) for batch in provider.out] == [2, 2, 2, 2]
    collect(world)
    assert (world.column(OUTCOMES), provider.copies) == (["answered"] * 8, [])


def test_batches_shrink_to_the_accounts_queue_and_then_take_turns(world, provider):
    provider.queue_limit = 4
    send(world, 8)
    drain(world)
    assert world.column(OUTCOMES) == ["answered"] * 8
    assert min(len(batch.asked) for batch in provider.batches.values()) == 4


def test_batches_grow_back_once_another_program_has_left_the_accounts_queue(world, provider):
    provider.queue_limit = 0
    send(world, 2)
    collect(world)
    provider.queue_limit = 100
    drain(world)
    assert len(list(provider.batches.values())[-1].asked) == 1
    world.clock.advance(hours=1)
    world.load([row for n in range(3) for row in world.chat(f"later{n}")])
    world.grade()
    assert [len(batch.asked) for batch in provider.out] == [3]


@either_provider
@pytest.mark.parametrize("failure", [DROPPED, Error(500)])
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_submission_with_no_clear_answer_is_looked_for_and_not_repeated(world, provider, when, failure):
    getattr(provider, when)["create"] = lambda: failure
    assert send(world, 2).went_wrong
    world.clock.advance(minutes=2)
    world.grade()
    assert provider.steps["create"] == 1
    drain(world)
    assert (world.status(), len(provider.batches), len(provider.requests), provider.copies) == ("graded", 1, 2, [])


@either_provider
def test_a_batch_that_never_left_is_given_back_at_once(world):
    with socket.socket() as unused:  # Bound and not listening, so that it refuses.
        unused.bind(("127.0.0.1", 0))
        world.judge["base_url"] = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        assert send(world).went_wrong
    assert (world.status(), funds(world).batched_today, world.column(OUTCOMES)) == ("waiting judge_unavailable", 0, [])


@either_provider
def test_someone_elses_batch_of_the_same_size_is_not_taken_for_ours(world, provider):
    send(world)
    (theirs,) = provider.out
    world.db.execute("delete from baremo_raw.messages; delete from baremo_grading.work")
    world.db.execute("delete from baremo_grading.batches")
    provider.before["create"] = lambda: DROPPED
    world.load(world.chat("ours"))
    drain(world)
    assert world.status("ours") == "graded"
    assert len(provider.batches) == 2
    assert not theirs.is_deleted and set(theirs.files.values()) <= provider.files.keys()


@either_provider
@pytest.mark.parametrize("step", ["poll", "download", "delete"])
def test_an_outage_while_collecting_loses_nothing(world, provider, step):
    send(world)
    provider.before[step] = lambda: Error(503, {"message": "Back soon."})
    assert collect(world).batch_errors == ["HTTP 503: Back soon."]
    collect(world)
    assert (world.status(), world.column(OUTCOMES), provider.copies) == ("graded", ["answered"], [])


def test_a_batch_that_the_provider_has_lost_is_written_off_in_the_end(world, provider):
    send(world)
    provider.batches.clear()
    assert collect(world).went_wrong
    assert world.status() == "waiting in_batch"
    world.clock.advance(days=3)
    drain(world)
    assert world.status() == "graded"
    assert world.column("select cost_usd is null from baremo_grading.judge_calls order by call_id") == [True, False]


@either_provider
def test_one_not_found_after_days_with_no_run_does_not_lose_a_paid_batch(world, provider):
    send(world)
    world.clock.advance(days=4)
    provider.before["poll"] = lambda: Error(404)
    assert collect(world).went_wrong
    drain(world)
    assert (world.status(), world.column(OUTCOMES), len(provider.batches)) == ("graded", ["answered"], 1)


def test_a_slow_submission_still_gets_its_time_to_appear_in_the_list(world, provider):
    def time_out():
        world.clock.advance(minutes=11)
        return Error(504)

    provider.after["create"] = time_out
    send(world)
    not_yet_listed, provider.batches = provider.batches, {}
    world.clock.advance(minutes=5)
    world.grade()
    provider.batches |= not_yet_listed
    drain(world)
    assert (world.status(), provider.steps["create"]) == ("graded", 1)


@either_provider
def test_publishing_a_grader_as_off_cancels_its_batch_and_keeps_what_was_paid_for(world, provider):
    send(world, 2)
    world.agent["evaluation"]["enabled"] = False
    assert "Cancelled a batch of evaluation" in world.command("publish").output
    assert ([batch.status for batch in provider.out], world.status()) == (["cancelling"], "skipped disabled")
    provider.script += [quoting, UNANSWERED]
    collect(world)
    assert sorted([world.status("c1"), world.status("c2")]) == ["graded", "skipped disabled"]
    assert (len(provider.batches), provider.copies, funds(world).batched_today) == (1, [], 0)


def test_live_checks_and_grade_today_are_never_batched(world, provider):
    world.judge["batch"] = ["evaluation", "objectives", "sentiment", "quality"]
    world.workspace["notify"] = ["file:alerts.jsonl"]
    world.agent |= {"sentiment": {}, "objectives": {"items": [OFFER]}, "tool_calling": True, "quality": {"daily": True}}
    send(world)
    world.do(sampling.draw_today)
    world.do(regrading.request_backfill, Selection(), use_batch=True)
    world.grade()
    assert (world.status(grader="frustration"), world.status(grader="quality")) == ("graded", "graded")
    world.load(world.chat("c2"))
    world.clock.advance(days=1)
    world.do(sampling.draw_nights)
    world.grade()
    assert world.status("c2", "quality") == "waiting in_batch"


def test_a_reservation_outlives_its_worker_and_counts_against_the_day_it_was_made(world):
    send(world)
    reserved = funds(world).batched_today
    world.clock.advance(days=1)
    world.grade()
    assert (funds(world).batched_today, funds(world).batched_this_month) == (0, reserved)
    collect(world)
    assert (funds(world).spent_today, funds(world).spent_this_month) == (0, 0.000075)


@pytest.mark.parametrize("age", [{"hours": 0}, {"days": 5}])
def test_batches_keep_to_the_budget_and_leave_room_for_live_work(world, provider, age):
    world.workspace["budget"] = {"daily_usd": 0.015}
    world.load([row for n in range(15) for row in world.chat(f"c{n}", sent_at=world.ago(**age))])
    tally = world.grade()
    assert 1 < tally.batched < 15 and not tally.went_wrong
    assert funds(world).batched_today <= 0.8 * 0.015
    assert set(world.column("select reason from baremo_grading.work where grader = 'evaluation'")) == {
        "in_batch",
        "budget_in_batches",
    }
    assert needs_run(world) is None

    world.agent["sentiment"] = {}
    world.publish()
    world.load(world.chat("new"))
    assert needs_run(world) == "work is due"
    world.grade()
    assert world.status("new", "sentiment") == "graded"
    drain(world)
    assert world.value("select count(*) from baremo_grading.evaluations") == 16


def test_the_sensor_asks_the_provider_and_starts_a_run_only_when_a_batch_is_back(world, provider):
    send(world)
    for _ in range(120):
        world.clock.advance(seconds=30)
        assert needs_run(world) is None
    assert 10 < provider.steps["poll"] < 20
    provider.finish()
    world.clock.advance(minutes=15)
    assert needs_run(world) == "a batch is back"
    world.grade()
    assert (world.status(), needs_run(world)) == ("graded", None)


@either_provider
def test_a_server_with_no_batch_api_is_named_as_the_cause(world, provider):
    provider.has_batches = False
    for command, code in ((["check"], 1), (["backfill", "--batch", "--yes"], 2)):
        ran = world.command(*command)
        assert (ran.code, "has no batch API" in " ".join(ran.output.split())) == (code, True)
    assert send(world).went_wrong
    assert (world.status(), funds(world).batched_today) == ("waiting judge_misconfigured", 0)
    assert "has no batch API" in world.work()["detail"]
    assert needs_run(world) is None
    world.judge["batch"] = []
    world.grade()
    assert world.status() == "graded"


def test_a_provider_with_no_batch_api_is_refused(world):
    world.judge |= {"provider": "ollama", "model": "qwen3:8b"}
    assert "ollama has no batch API" in world.command("check", "--offline").output
    del world.judge["batch"]
    ran = world.command("backfill", "--batch", "--yes")
    assert (ran.code, "has no batch API" in " ".join(ran.output.split())) == (2, True)


def test_an_erased_conversation_leaves_nothing_behind_but_its_cost(world, provider):
    send(world, 2)
    world.load([world.row("visitor", "Otra cosa")])
    assert world.command("forget", "c1", "--yes").code == 0
    assert len(world.rows("select from baremo_grading.batch_requests")) == 1
    collect(world)
    assert world.column("select conversation_key is null from baremo_grading.judge_calls order by 1") == [False, True]
    assert (world.value("select count(*) from baremo_grading.grades"), provider.copies) == (1, [])


def test_work_is_not_left_waiting_when_retention_deletes_its_request(world):
    world.settings["retention"] = {"transcript_days": 1}
    send(world)
    world.clock.advance(days=2)
    world.do(enforce_retention)
    assert (world.status(), world.work()["in_batch"]) == ("skipped transcript_deleted", False)
    assert (collect(world).calls, world.grades()) == (1, [])


def test_a_quote_is_checked_against_a_file_that_has_since_gone(world, provider):
    world.agent["evaluation"]["read_files"] = True
    path = world.write([{"note": "5.000 euros, tarjeta 4111 1111 1111 1111"}], "files/a.txt")
    provider.respond = lambda asked: asked.answer(c1={"evidence": [{"message": 1, "quote": "tarjeta [card 1]"}]})
    world.load([world.row("visitor", "", file="a.txt"), *world.chat()])
    world.grade()
    path.unlink()
    collect(world)
    assert quotes(world.grades()[0]) == ["tarjeta 4111 1111 1111 1111"]


def test_images_that_the_judge_rejects_are_left_out_of_the_next_batch(world, provider):
    world.agent["evaluation"]["read_files"] = True
    (world.folder / "files").mkdir()
    Image.new("RGB", (20, 20)).save(world.folder / "files" / "a.png")
    provider.script += [Error(400, {"message": "Invalid image."})]
    world.load([*world.chat(), world.row("visitor", "", file="a.png", ended=True)])
    drain(world)
    assert ["image_url" in str(asked.body) for asked in provider.requests] == [True, False]
    assert world.status() == "graded"


def test_a_password_in_the_judges_address_is_not_stored(world):
    world.judge["base_url"] = world.judge["base_url"].replace("//", "//me:hunter2@")
    send(world)
    assert "hunter2" not in world.value("select t::text from baremo_grading.batches as t")
    collect(world)
    assert world.status() == "graded"


def test_a_price_of_your_own_is_halved_in_a_batch(world):
    world.judge |= {"model": "own", "price": {"input": 2, "output": 10}}
    send(world)
    collect(world)
    assert spend(world) == pytest.approx((1000 * 1 + 100 * 5) / 1e6)


def test_cron_alone_takes_a_backfill_from_estimate_to_marts(world, provider):
    del world.judge["batch"]
    world.judge["price"] = {"input": 100, "output": 100}
    world.load(world.chat())
    (line,) = [line for line in world.command("run", "--dry-run").output.splitlines() if "evaluation" in line]
    live, batch = (float(word) for word in line.split() if "." in word)
    assert batch == pytest.approx(live / 2, abs=1e-4)

    ran = world.command("backfill", "--batch", "--yes")
    assert (ran.code, "1 call (1 in batches)" in ran.output, "It sent 1 call in batches" in ran.output) == (
        0,
        True,
        True,
    )
    assert provider.out[0].id in world.command("status").output
    assert "waiting (in_batch)" in world.command("explain", "c1").output
    provider.finish()
    assert world.command("run").code == 0
    assert world.column("select is_batch from baremo_analytics.fct_judge_calls") == [True]
    assert (world.status(), world.work()["use_batch"]) == ("graded", None)


def test_two_workers_send_and_read_each_call_once(world, provider):
    world.load([row for n in range(300) for row in world.chat(f"c{n}")])
    world.publish()
    for _ in ("submit", "collect"):
        with ThreadPoolExecutor() as pool:
            for run in [pool.submit(world.grade) for _ in range(2)]:
                run.result()
        provider.finish()
        world.clock.advance(minutes=15)
    assert len(provider.requests) == world.value("select count(*) from baremo_grading.grades") == 300
    assert world.column(OUTCOMES) == ["answered"] * 300
