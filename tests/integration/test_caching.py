"""Where the cache breakpoint goes, and that it is only there when it saves money."""

import pytest

from tests.support.batching import JUDGES, collect, spend

either_provider = pytest.mark.parametrize("world", JUDGES, indirect=True)
UNCACHED = (1000 * 0.10 + 100 * 0.50) / 1e6


@pytest.fixture
def world(world, request):
    world.judge |= JUDGES[getattr(request, "param", "openai")] | {"concurrency": 4}
    (world.folder / "support.md").write_text("Answer briefly. " * 300)
    world.agent["instructions_file"] = "support.md"
    return world


def grade(world, chats, prefix="c"):
    world.provider.requests.clear()
    world.load([row for n in range(chats) for row in world.chat(f"{prefix}{n}")])
    world.grade()
    return [asked.is_marked for asked in world.provider.requests]


@either_provider
def test_one_call_writes_what_conversations_share_and_the_later_ones_read_it(world, provider):
    marks = grade(world, 30)
    marked = provider.requests[-1]
    assert marked.is_marked and "Answer briefly" in marked.system and "Has a budget" in marked.system
    assert isinstance(marked.body["messages"][-1]["content"], str)
    assert world.value("select count(*) from baremo_grading.judge_calls where cache_write_tokens > 0") == 1
    reads = sum(marks) - 1
    assert reads >= 15
    assert spend(world) == pytest.approx(30 * UNCACHED + 500 * (0.025 - reads * 0.09) / 1e6)


@pytest.mark.parametrize("chats", [1, 4])
def test_calls_that_all_leave_together_write_nothing(world, chats):
    assert grade(world, chats) == [False] * chats


def test_a_prompt_under_the_providers_minimum_is_not_marked(world):
    del world.agent["instructions_file"]
    assert not any(grade(world, 12))


@pytest.mark.parametrize("model", ["gpt-5.5", "qwen"])
def test_a_model_that_takes_no_breakpoint_gets_none(world, model):
    world.judge["model"] = model
    assert not any(grade(world, 12))


@pytest.mark.parametrize(
    ("world", "minutes", "is_marked"),
    [("anthropic", 2, True), ("anthropic", 10, False), ("openai", 10, True), ("openai", 60, False)],
    indirect=["world"],
)
def test_single_calls_are_marked_when_they_keep_coming_within_the_caches_life(world, minutes, is_marked):
    marks = []
    for run in "abcd":
        marks += grade(world, 1, run)
        world.clock.advance(minutes=minutes)
    assert marks == [False, False, is_marked, is_marked]


@either_provider
def test_a_large_batch_is_cached_at_batch_prices_and_a_small_one_is_not(world, provider):
    world.judge["batch"] = ["evaluation"]
    grade(world, 50)
    collect(world)
    assert spend(world) == pytest.approx((50 * UNCACHED + 500 * (0.025 - 49 * 0.09) / 1e6) / 2)
    grade(world, 5, "small")
    assert not any(asked.is_marked for asked in provider.out[0].asked.values())


def test_batches_stop_caching_when_it_has_cost_more_than_it_saved(world, provider):
    world.judge["batch"] = ["evaluation"]
    provider.cache_hits = False
    for run, is_marked in (("a", True), ("b", False)):
        grade(world, 50, run)
        assert {asked.is_marked for asked in provider.out[0].asked.values()} == {is_marked}
        collect(world)
