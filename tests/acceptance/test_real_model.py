"""Against a real llama.cpp server with a 2,048-token context. A tiny model tests the wire, not the judging."""

import os

import pytest

pytestmark = pytest.mark.real_model


def test_a_real_server_gives_a_checked_grade_or_a_reason_and_its_overflow_is_handled(world):
    url = os.environ.get("BAREMO_TEST_LLAMA_URL") or pytest.skip("BAREMO_TEST_LLAMA_URL is not set")
    world.judge |= {"base_url": url, "model": "smollm", "concurrency": 1, "effort": "none"}
    world.agent["language"] = "en"
    world.load(world.chat("short", "My budget is 5,000 euros and I need it this week."))
    world.load(
        [world.row("visitor", f"Question {n}: does the blue model come in size {n}?", "long") for n in range(300)]
        + world.chat("long")
    )
    world.grade("evaluation")

    calls = world.rows("select outcome, input_tokens from baremo_grading.judge_calls")
    assert "too_long" in {call["outcome"] for call in calls}
    assert 0 < max(call["input_tokens"] for call in calls) <= 2048
    statuses = {name: world.status(name) for name in ("short", "long")}
    assert "graded" in statuses.values()
    assert set(statuses.values()) <= {"graded", "failed judge_truncated", "failed judge_invalid"}
    assert all(grade["is_truncated"] for grade in world.grades("long"))
