"""What goes on the wire, and how each provider's counts are read."""

import json

from aiohttp import web

from tests.support.provider import Error, Stopped

TOKENS = "select input_tokens, cache_read_tokens, cache_write_tokens, cost_usd::float from baremo_grading.judge_calls"


def ask(world, **judge):
    world.judge |= judge
    world.load(world.chat())
    world.grade()
    return world.provider.requests[-1] if world.provider.requests else None


def test_openai_gets_a_strict_schema_and_stores_nothing(world):
    body = ask(world, effort="low").body
    assert body["response_format"]["json_schema"]["strict"]
    assert (body["store"], body["reasoning_effort"], body["prompt_cache_options"]) == (
        False,
        "low",
        {"mode": "explicit"},
    )
    assert "max_completion_tokens" in body
    assert not {"temperature", "max_tokens", "n", "stop"} & body.keys()


def test_a_compatible_server_gets_only_what_all_of_them_know(world):
    body = ask(world, model="qwen").body
    assert body.keys() == {"model", "messages", "response_format", "max_tokens", "temperature"}


def test_anthropic_gets_no_sampling_settings_and_no_bounds(world):
    asked = ask(world, provider="anthropic", model="claude-haiku-5-5")
    assert asked.path == "/v1/messages"
    assert asked.body.keys() == {"model", "max_tokens", "system", "messages", "output_config"}
    assert "maximum" not in json.dumps(asked.schema)
    assert "0 to 5 points" in asked.system


def test_the_rubric_comes_first_and_the_explanation_before_the_verdict(world):
    asked = ask(world)
    assert asked.system.index("Has a budget") < asked.system.index("# The transcript")
    assert asked.user.splitlines()[1] == '1 visitor: "Tengo 5.000 euros"'
    assert list(asked.schema["$defs"]["yes_no"]["properties"]) == ["evidence", "explanation", "verdict", "reliability"]


def test_anthropics_input_count_leaves_cached_tokens_out(world, provider):
    usage = {
        "input_tokens": 100,
        "cache_read_input_tokens": 800,
        "cache_creation_input_tokens": 200,
        "output_tokens": 0,
    }
    provider.respond = lambda asked: web.json_response(
        {"content": [{"type": "text", "text": json.dumps(asked.answer())}], "stop_reason": "end_turn", "usage": usage}
    )
    ask(world, provider="anthropic", model="claude-haiku-5-5")
    assert world.db.execute(TOKENS).fetchall() == [(1100, 800, 200, 0.000043)]


def test_openais_input_count_includes_cached_tokens(world, provider):
    usage = {
        "prompt_tokens": 1100,
        "completion_tokens": 0,
        "prompt_tokens_details": {"cached_tokens": 800, "cache_write_tokens": 200},
    }
    provider.respond = lambda asked: web.json_response(
        {"choices": [{"message": {"content": json.dumps(asked.answer())}, "finish_reason": "stop"}], "usage": usage}
    )
    ask(world)
    assert world.db.execute(TOKENS).fetchall() == [(1100, 800, 200, 0.000043)]


def test_ollama_is_told_never_to_cut_and_its_overflow_shortens_the_prompt(world, provider):
    provider.script += [Error(400, "the input length exceeds the context length"), Stopped("length", output_tokens=5)]
    asked = ask(world, provider="ollama", model="qwen3:8b")
    assert asked.path == "/api/chat"
    assert (asked.body["truncate"], asked.body["shift"], asked.body["options"]["num_ctx"]) == (False, False, 16384)
    outcomes = world.column("select outcome from baremo_grading.judge_calls order by call_id")
    assert outcomes == ["too_long", "too_long", "answered"]


def test_an_ollama_too_old_to_heed_that_is_not_used(world, provider):
    provider.ollama_version = "0.12.5"
    assert ask(world, provider="ollama", model="qwen3:8b") is None
    assert world.status() == "waiting judge_misconfigured"
    assert "Upgrade" in world.work()["detail"]
