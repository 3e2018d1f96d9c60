import asyncio

import genai_prices
import pytest

from baremo.errors import UserError
from baremo.prices import Usage
from baremo.project import JudgeSettings
from resources.judges.profile import profile_of
from resources.judges.throttle import Throttle


def profile(provider="openai", need_key=False, **settings):
    return profile_of(JudgeSettings(provider=provider, **settings), need_key)


@pytest.mark.parametrize(("provider", "model"), [("openai", "gpt-6-luna"), ("anthropic", "claude-haiku-5-5")])
@pytest.mark.parametrize("input_tokens", [3000, 100_000, 100_001, 300_000])
def test_prices_agree_with_the_price_list_in_every_tier(provider, model, input_tokens):
    usage = Usage(input_tokens, 500, 1000, 700)
    listed = genai_prices.calc_price(genai_prices.Usage(**usage._asdict()), model, provider_id=provider)
    price = profile(provider, model=model).price
    assert price.cost(usage) == pytest.approx(float(listed.total_price))
    assert price.ceiling(usage) >= price.cost(usage)


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "mystery"},
        {"model": "llama-9", "base_url": "https://llm.example.com/v1"},
        {"provider": "ollama", "model": "big:120b-cloud"},
    ],
)
def test_a_hosted_model_with_no_price_is_refused_until_the_file_gives_one(settings):
    with pytest.raises(UserError, match="price"):
        profile(**settings)
    assert profile(**settings, price={"input": 1, "output": 2}).price.cost(Usage(10**6, 10**6)) == 3


@pytest.mark.parametrize("settings", [{"provider": "ollama"}, {"base_url": "http://localhost:8000/v1"}])
def test_an_open_model_on_this_machine_is_free(settings):
    assert profile(model="gpt-oss-20b", **settings).price.cost(Usage(1000, 1000)) == 0


def test_a_providers_key_is_not_sent_to_another_host(monkeypatch):
    with pytest.raises(UserError, match="OPENAI_API_KEY"):
        profile(model="gpt-6-luna", need_key=True)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1")
    assert profile(model="gpt-6-luna", need_key=True).key == "sk-1"
    for host in ("llm.example.com", "notapi.openai.com.example.com"):
        assert profile(model="gpt-6-luna", need_key=True, base_url=f"https://{host}/v1").key is None


def test_concurrency_falls_once_for_each_burst_of_rate_limits_and_recovers():
    async def scenario():
        throttle = Throttle(10)
        passes = [await throttle.enter() for _ in range(10)]
        queued = asyncio.create_task(throttle.enter())
        for entry_pass in passes[:4]:
            throttle.leave(entry_pass, was_limited=True, succeeded=False)
        await asyncio.sleep(0)
        assert (throttle.limit, queued.done()) == (6, False)
        for entry_pass in passes[4:]:
            throttle.leave(entry_pass, was_limited=False, succeeded=True)
        await queued
        for _ in range(20):
            throttle.leave(await throttle.enter(), was_limited=False, succeeded=True)
        assert throttle.limit == 10

    asyncio.run(scenario())
