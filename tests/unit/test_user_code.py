"""A user's function fails in the same ways for a regression test and for a trial."""

import asyncio
import sys
from uuid import uuid4

import pytest

from baremo.errors import Unavailable, UserError
from baremo.project import Endpoint
from baremo.trials.configuration import Configuration, Frozen
from baremo.trials.contract import Contract, Terms
from resources.agent_under_test import Chat
from resources.automations.function import Function
from resources.user_code import bearer_headers

CONTRACT = Contract(Terms(essential=["a"]), {"properties": {"a": {}}, "required": ["a"]})


@pytest.fixture
def both(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def build(source, seconds=30):
        name, source = f"flow_{uuid4().hex}", f"import asyncio, time\n{source}\n"
        (tmp_path / f"{name}.py").write_text(source)
        endpoint = Endpoint(type="python", function=f"{name}:f", timeout_seconds=seconds)
        settings = Configuration(python=f"{name}.py:f", timeout_seconds=seconds)
        return Chat(endpoint, tmp_path, None, {}), Function(Frozen(name, settings, CONTRACT, source), tmp_path)

    return build


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize("error", ["SystemExit", "KeyboardInterrupt", "asyncio.CancelledError", "ValueError"])
def test_whatever_it_raises_is_an_error(both, kind, error):
    chat, function = both(f"{kind} f(_): raise {error}('no')")
    text = f"{error.removeprefix('asyncio.')}: no"
    with pytest.raises(Unavailable, match=text):
        asyncio.run(chat.say("Hola"))
    attempt = asyncio.run(function.attempt({}))
    assert (attempt.status, attempt.error) == ("error", text)


def test_its_annotations_may_name_what_only_a_type_checker_imports(both):
    _, function = both("def f(request: Request) -> Record: return {'a': 1}")
    assert asyncio.run(function.attempt({})).error is None


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_one_that_blocks_times_out(both, kind):
    chat, function = both(f"{kind} f(_): time.sleep(20)", seconds=0.05)
    with pytest.raises(Unavailable, match="did not answer within"):
        asyncio.run(chat.say("Hola"))
    assert asyncio.run(function.attempt({})).status == "timed_out"


def test_a_file_that_blocks_while_it_loads_times_out(both, monkeypatch):
    monkeypatch.setattr("resources.automations.function.LOADING_SECONDS", 0.05)
    with pytest.raises(UserError, match=r"did not load within 0\.05 seconds"):
        both("time.sleep(20)\ndef f(_): pass", seconds=0.01)


def test_an_async_function_keeps_its_loop_between_calls(both):
    chat, function = both(
        "loops = set()\nasync def f(_):\n loops.add(asyncio.get_running_loop())\n return {'reply': str(len(loops))}"
    )
    for _ in range(2):
        asyncio.run(chat.say("Hola"))
        assert (chat.played[-1].text, asyncio.run(function.attempt({})).records) == ("1", [{"reply": "1"}])


@pytest.mark.parametrize("token", ["", " ", "a\nb", "clé"])
def test_a_missing_or_garbled_key_names_its_variable(monkeypatch, token):
    monkeypatch.setenv("FLOW_KEY", token)
    with pytest.raises(UserError, match="FLOW_KEY"):
        bearer_headers("FLOW_KEY")
