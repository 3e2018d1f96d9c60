"""The engine's rules, on real Postgres and through the real SDKs."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from services import regrading, triggers
from services.engine import grade_due
from tests.support.provider import DROPPED, Error, Stopped
from tests.support.world import POLITE
from warehouse.work import Selection

LEDGER = "select outcome from baremo_grading.judge_calls order by call_id"


@pytest.fixture(params=["openai", "anthropic"])
def either(request, world):
    if request.param == "anthropic":
        world.judge |= {"provider": "anthropic", "model": "claude-haiku-5-5"}
    return world


def test_a_grade_records_what_it_read_and_what_it_cost(either, provider):
    world = either
    provider.respond = lambda asked: asked.answer(
        c1={"evidence": [{"message": 1, "quote": "5.000  EUROS"}]}, c2={"points": 4}
    )
    world.load(world.chat())
    world.grade()
    (grade,) = world.grades()
    assert grade["score"] == 90
    assert (grade["agent_version"], grade["model"]) == (1, world.judge["model"])
    assert grade["message_ids"] == world.column("select message_id from baremo_raw.messages order by message_number")
    assert len(grade["template_digest"]) == 24
    assert grade["result"]["criteria"][0]["evidence"][0]["quote"] == "5.000 euros"
    assert "in Spanish" in provider.requests[0].system
    (call,) = world.rows("select * from baremo_grading.judge_calls")
    assert (call["input_tokens"], call["output_tokens"], float(call["cost_usd"])) == (1000, 100, 0.00015)
    assert world.status() == "graded"


def test_a_rerun_pays_nothing(world, provider):
    for _ in range(2):
        world.load(world.chat())
        world.grade()
    assert len(provider.requests) == len(world.grades()) == 1


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Stopped("refusal"), "judge_refused"),
        (Stopped("length", '{"c1": {"ev'), "judge_truncated"),
        ("Sure! The visitor has a budget.", "judge_invalid"),
        ("[]", "judge_invalid"),
        ({"summary": "Nothing else."}, "judge_invalid"),
        (lambda asked: asked.answer(c2={"points": 6}), "judge_invalid"),
        (lambda asked: asked.answer(c2={"points": -1}), "judge_invalid"),
        (lambda asked: asked.answer(c2={"points": 2.5}), "judge_invalid"),
        (lambda asked: asked.answer(c2={"points": True}), "judge_invalid"),
        (lambda asked: asked.answer(c1={"verdict": "maybe"}), "judge_invalid"),
    ],
)
def test_an_error_gets_five_attempts_and_is_never_a_grade(either, provider, reply, reason):
    provider.respond = reply
    either.load(either.chat())
    assert either.grade().went_wrong
    assert either.status() == f"failed {reason}"
    assert either.grades() == []
    assert either.column(LEDGER) == [reason.removeprefix("judge_")] * 5
    assert either.value("select min(cost_usd) from baremo_grading.judge_calls") > 0


def test_a_later_attempt_has_more_room_and_is_told_what_was_wrong(world, provider):
    provider.script += [Stopped("length"), lambda asked: asked.answer(c2={"points": 9})]
    world.load(world.chat())
    assert not world.grade().went_wrong
    first, second, third = provider.requests
    assert second.max_tokens == 2 * first.max_tokens
    assert "from 0 to 5" in third.user
    assert world.work()["automatic_grades"] == 1


def test_failed_work_stays_failed_until_it_is_retried_and_stops_no_other(world, provider):
    provider.respond = lambda asked: Stopped("refusal") if "veneno" in asked.user else asked.answer()
    world.load(world.chat("bad", "veneno") + world.chat("good"))
    world.grade()
    assert (world.status("bad"), world.status("good")) == ("failed judge_refused", "graded")
    provider.reset()
    assert world.grade().calls == 0
    assert world.do(regrading.retry, Selection(conversation_id="bad")) == 1
    world.grade()
    assert world.status("bad") == "graded"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Error(503), "judge_unavailable"),
        (Error(529, {"type": "overloaded_error"}), "judge_unavailable"),
        (DROPPED, "judge_unavailable"),
        (lambda _: web.Response(text="<html>A login page</html>"), "judge_unavailable"),
        (Error(429, {"code": "rate_limit_exceeded"}), "judge_rate_limited"),
        (Error(401), "judge_key_rejected"),
        (Error(429, {"type": "insufficient_quota", "code": "credit_balance_exhausted"}), "judge_out_of_credit"),
        (Error(429, {"error_code": "workspace_spend_limit_reached"}), "judge_out_of_credit"),
        (Error(400, {"message": "Your credit balance is too low"}), "judge_out_of_credit"),
        (Error(402), "judge_out_of_credit"),
        (Error(404, {"code": "model_not_found"}), "judge_misconfigured"),
        (Error(400, {"param": "reasoning_effort"}), "judge_misconfigured"),
        (Error(400, {"message": "This model does not support effort."}), "judge_misconfigured"),
        (Error(400, {"message": "API key not valid."}), "judge_key_rejected"),
    ],
)
def test_trouble_at_the_provider_leaves_work_waiting_and_it_resumes_unaided(either, provider, reply, reason):
    world = either
    world.judge["concurrency"] = 1
    provider.respond = reply
    world.load([row for n in range(20) for row in world.chat(f"c{n}")])
    assert world.grade().went_wrong
    assert {world.status(f"c{n}") for n in range(20)} == {f"waiting {reason}"}
    assert len(world.column(LEDGER)) == len(provider.requests) <= 40

    provider.reset()
    world.db.execute("delete from baremo_grading.changes")
    assert world.do(triggers.work_needs_run) is None
    world.clock.advance(minutes=5)
    assert world.do(triggers.work_needs_run) == "work is due"
    assert world.grade().graded["evaluation"] == 20


def test_a_refused_connection_costs_nothing_and_a_dropped_one_is_of_unknown_cost(either, provider):
    from warehouse.embedded import free_port

    world, reachable = either, either.judge["base_url"]
    world.judge["base_url"] = f"http://127.0.0.1:{free_port()}/v1"
    world.load(world.chat())
    world.grade()
    assert world.value("select sum(usd) from baremo_grading.daily_spend") == 0

    world.judge["base_url"] = reachable
    provider.script.append(DROPPED)
    world.grade()
    dropped, answered = world.rows("select * from baremo_grading.judge_calls order by call_id")[-2:]
    assert dropped["cost_usd"] is None
    spent = world.value("select sum(usd) from baremo_grading.daily_spend")
    assert spent == dropped["reserved_usd"] + answered["cost_usd"]


def test_a_hung_connection_times_out(world, provider):
    released = threading.Event()
    world.judge["timeout_seconds"] = 0.2
    provider.script.append(lambda asked: released.wait(10) and asked.answer())
    world.load(world.chat())
    world.grade()
    released.set()
    assert world.column(LEDGER)[0] == "unavailable"
    assert world.status() == "graded"


@pytest.mark.parametrize("error", [Error(500), Error(403), Error(400)])
def test_conversations_that_break_the_provider_hold_up_no_other_for_long(world, provider, error):
    world.judge["concurrency"] = 1
    provider.respond = lambda asked: error if "veneno" in asked.user else asked.answer()
    for n in range(12):  # History goes newest first, so these are always at the head of the queue.
        world.load(world.chat(f"c{n}", "veneno" if n < 7 else "Hola", sent_at=world.ago(days=2 + n)))
    for _ in range(2):
        world.grade()
        world.do(regrading.try_judges_again)
    assert [world.status(f"c{n}") for n in range(7, 12)] == ["graded"] * 5


def test_work_that_never_gets_through_while_others_do_fails_in_the_end(world, provider):
    world.judge["concurrency"] = 1
    provider.respond = lambda asked: DROPPED if "veneno" in asked.user else asked.answer()
    world.load(world.chat("bad", "veneno"))
    for round in range(5):
        assert world.status("bad").startswith("waiting")
        world.clock.advance(hours=1)
        world.load([row for n in range(4) for row in world.chat(f"c{round}-{n}")])
        world.grade()
    assert world.status("bad") == "failed judge_unavailable"


def test_a_request_that_is_rejected_while_others_are_answered_fails_alone(world, provider):
    provider.respond = lambda asked: Error(400) if "veneno" in asked.user else asked.answer()
    world.load(world.chat("bad", "veneno") + world.chat("good"))
    world.grade()
    assert (world.status("bad"), world.status("good")) == ("failed judge_rejected", "graded")


def test_ctrl_c_keeps_what_came_back_and_charges_nothing_for_calls_never_sent(world, provider):
    def interrupt(tally):
        if tally.graded.total() >= 3:
            raise KeyboardInterrupt

    world.judge["concurrency"] = 2
    world.publish()
    world.load([row for n in range(30) for row in world.chat(f"c{n}")])
    with pytest.raises(KeyboardInterrupt):
        world.do(grade_due, on_progress=interrupt)
    assert world.value("select count(*) from baremo_grading.reservations") == 0
    assert world.value("select count(claimed_by) from baremo_grading.work") == 0
    world.grade()
    outcomes = world.column(LEDGER)
    assert outcomes.count("answered") == 30
    assert outcomes.count("interrupted") <= 2


def test_retry_after_is_heeded(world, provider):
    provider.script.append(Error(429, headers={"retry-after": "50", "retry-after-ms": "7000"}))
    world.load(world.chat())
    world.grade()
    assert 7 <= world.clock.slept[0] <= 9
    assert world.column(LEDGER) == ["rate_limited", "answered"]


def test_a_provider_that_allows_few_calls_at_once_still_grades_everything(world, provider):
    world.judge["concurrency"] = 16
    provider.respond = lambda asked: Error(429) if provider.in_flight > 3 else asked.answer()
    world.load([row for n in range(150) for row in world.chat(f"c{n}")])
    assert world.grade().graded["evaluation"] == 150
    assert 3 < provider.peak_in_flight <= 16


def test_the_key_reaches_the_provider_and_no_table(either, provider, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    either.judge["api_key_env"] = "MY_KEY"
    provider.respond = Error(401, {"message": "Incorrect API key provided: sk-very-secret"})
    either.load(either.chat())
    either.grade()
    headers = provider.requests[0].headers
    assert headers.get("x-api-key", headers.get("authorization")).endswith("sk-very-secret")
    stored = either.column("select error from baremo_grading.judge_calls union select detail from baremo_grading.work")
    assert set(filter(None, stored)) == {"HTTP 401: Incorrect API key provided: [key]"}


def test_a_judge_that_is_not_set_up_is_a_reason(world):
    del world.settings["judge"]
    world.load(world.chat())
    assert world.grade().went_wrong
    assert world.status() == "waiting judge_not_configured"


def test_a_message_that_arrives_during_the_call_is_not_marked_as_read(world, provider):
    world.load(world.chat())
    world.clock.advance(minutes=1)
    provider.script.append(lambda asked: world.load([world.row("visitor", "Otra cosa")]) and asked.answer())
    world.grade()
    assert len(world.grades()[0]["message_ids"]) == 2
    assert world.status() == "waiting still_active, stale"
    world.clock.advance(minutes=30)
    world.grade()
    assert [len(grade["message_ids"]) for grade in world.grades()] == [2, 3]


def test_workers_share_the_queue_and_grade_nothing_twice(world, provider):
    world.judge["concurrency"] = 2
    world.publish()
    world.load([row for n in range(90) for row in world.chat(f"c{n}")])
    with ThreadPoolExecutor(3) as pool:
        tallies = list(pool.map(lambda _: world.grade(), range(3)))
    assert sum(tally.calls for tally in tallies) == len(provider.requests) == 90
    assert world.value("select count(distinct conversation_key) from baremo_grading.grades") == 90


def test_a_dead_workers_claims_are_free_at_once_and_its_calls_are_of_unknown_cost(world, provider):
    def kill_the_worker(asked):
        world.db.execute("""
            select pg_terminate_backend(pid, 5000) from pg_stat_activity
            where datname = current_database() and pid <> pg_backend_pid() and backend_type = 'client backend'
        """)
        return asked.answer()

    world.load(world.chat())
    provider.script.append(kill_the_worker)
    with pytest.raises(Exception, match="connection"):
        world.grade()
    assert world.do(triggers.work_needs_run) == "a worker died"
    world.grade()
    assert world.column(LEDGER) == ["interrupted", "answered"]
    assert len(world.grades()) == 1


def test_a_load_that_holds_a_row_delays_its_grade_and_loses_nothing(world, provider):
    world.load(world.chat())

    def lock_the_row(asked):
        world.db.execute("begin; select from baremo_grading.work for update")
        threading.Timer(0.3, world.db.execute, ["commit"]).start()
        return asked.answer()

    provider.script.append(lock_the_row)
    assert world.grade().calls == 1
    assert world.status() == "graded"


def test_criteria_are_split_and_the_last_call_sees_the_earlier_verdicts(world, provider):
    world.agent["evaluation"]["criteria"] = [{"name": f"Point {n}", "instructions": "Any."} for n in range(1, 13)]
    world.load(world.chat())
    world.grade()
    first, last = provider.requests
    assert list(first.schema["properties"]) == [f"c{n}" for n in range(1, 11)]
    assert list(last.schema["properties"]) == ["c11", "c12", "summary"]
    assert '"criterion":"Point 10","outcome":"success"' in last.user
    assert "Point 1 " not in last.system
    assert len(world.grades()[0]["result"]["criteria"]) == 12


def test_answers_already_paid_for_survive_an_outage_between_calls(world, provider):
    world.judge["criteria_per_call"] = 1
    provider.script += [lambda asked: asked.answer(c1={"verdict": "failure"})] + [Error(503)] * 6
    world.load(world.chat())
    world.grade()
    world.clock.advance(minutes=5)
    assert world.grade().calls == 1
    assert [row["outcome"] for row in world.grades()[0]["result"]["criteria"]] == ["failure", "scored"]


def long_conversation(world):
    return [
        world.row("system", "Vende paneles."),
        world.row("visitor", "Bogotá", step="Ciudad"),
        *(world.row("visitor", f"mensaje {n} " + "bla " * 100) for n in range(200)),
        world.row("agent", "Adiós", ended=True),
    ]


def test_a_long_conversation_keeps_instructions_steps_and_recent_messages(world, provider):
    world.judge["context_tokens"] = 8000
    world.load(long_conversation(world))
    world.grade()
    (asked,), (grade,) = provider.requests, world.grades()
    assert all(kept in asked.user for kept in ("Vende paneles.", "Bogotá", "mensaje 199 ", "Adiós", "left out"))
    assert "mensaje 0 " not in asked.user
    assert grade["is_truncated"]
    assert len(grade["message_ids"]) == asked.user.count("\n") - 2


@pytest.mark.parametrize(
    "error",
    [
        {"code": "context_length_exceeded"},
        {"type": "invalid_request_error", "message": "prompt is too long: 30000 tokens > 8000 maximum"},
        {"type": "exceed_context_size_error", "n_ctx": 8000},
        {"message": "This model's maximum context length is 8000 tokens."},
    ],
)
def test_an_overflow_shrinks_the_prompt_and_is_never_a_grade(world, provider, error):
    provider.respond = lambda asked: Error(400, error) if len(asked.user) > 24_000 else asked.answer()
    world.load(long_conversation(world))
    world.grade()
    assert world.grades()[0]["is_truncated"]
    assert set(world.column(LEDGER)[:-1]) == {"too_long"}


def test_a_prompt_that_cannot_fit_fails_with_its_reason(world, provider):
    provider.respond = Error(400, {"code": "context_length_exceeded"})
    world.load(world.chat())
    world.grade()
    assert world.status() == "failed judge_too_long"


def test_a_criterion_that_is_not_returned_is_unscored(world, provider):
    provider.respond = lambda asked: {k: v for k, v in asked.answer(c2={"points": 4}).items() if k != "c1"}
    world.load(world.chat())
    world.grade()
    (grade,) = world.grades()
    assert [row["outcome"] for row in grade["result"]["criteria"]] == ["unscored", "scored"]
    assert grade["score"] == 80


def test_the_judge_is_not_asked_about_someone_who_never_spoke(world, provider):
    world.agent["evaluation"]["criteria"].append(POLITE)
    world.load([world.row("visitor"), world.row("agent", "Lost", failed=True), world.row("agent", "", ended=True)])
    world.grade()
    assert "Polite" not in provider.requests[0].system
    assert world.grades()[0]["result"]["criteria"][2]["outcome"] == "unknown"


def test_nul_and_half_characters_in_an_answer_are_harmless(world, provider):
    provider.respond = lambda asked: asked.answer(summary="Quiere\x00 paneles \ud83d")
    world.load(world.chat())
    world.grade()
    assert world.grades()[0]["result"]["summary"] == "Quiere paneles \ufffd"


def test_grades_cannot_be_updated(world):
    world.load(world.chat())
    world.grade()
    with pytest.raises(Exception, match="append-only"):
        world.db.execute("update baremo_grading.grades set score = 100")
