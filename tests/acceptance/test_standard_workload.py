"""200 public conversations and 8 criteria, against the benchmark kit's mock. It measures no judging quality."""

import pytest

from benchmarks import kit


@pytest.mark.parametrize("name", ["openai", "anthropic"])
@pytest.mark.parametrize("fault_rate", ["0", "0.1"])
def test_every_result_arrives_once(world, shared, name, fault_rate):
    with kit.mock_provider(shared, "--fault-rate", fault_rate) as url:
        world.settings = kit.workload_settings(shared, url, name)
        for _ in range(2):
            world.load(shared / "data" / "bench_conversations.jsonl")
            tally = world.grade()
        stats = kit.mock_stats(url)
    assert tally.calls == 0
    assert stats["requests"] - stats["faults"] == 200
    assert stats["requests"] == world.value("select count(*) from baremo_grading.judge_calls")
    assert stats["prompt_chars"] / stats["requests"] < 10_500
    reasons = world.column(
        "select jsonb_array_elements(result -> 'criteria') ->> 'reasoning' from baremo_grading.grades"
    )
    assert len(reasons) == 1600
    assert all(reason.startswith("mock") for reason in reasons)
