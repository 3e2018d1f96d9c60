"""From a flagged conversation to a test, and `baremo test` against each kind of agent."""

import sys
from xml.etree import ElementTree

import pytest
from aiohttp import web
from ruamel.yaml import YAML

from services import sampling
from tests.support.provider import DROPPED, Error

AGENT = """
from pathlib import Path

def reply(messages):
    instructions = Path(__file__).with_name("support.md").read_text()
    if "cuesta" not in messages[-1]["content"]:
        return "Dime."
    if "Consulta" in instructions:
        return {"reply": "Cuesta 90 euros.", "actions": [{"name": "precio", "result": 90}]}
    return "Cuesta 12 euros."
"""
TEST = {
    "name": "Precio <\x01>",
    "workspace": "acme",
    "agent": "support",
    "messages": ["Hola", "¿Cuánto cuesta?"],
    "expected": "Da el precio.",
}


def judge(asked):
    """Fails whoever says 12 euros."""
    if "12 euros" not in asked.user:
        return asked.answer()
    account = {"reason": "Inventa un precio", "should_have": "Dar el precio real.", "wrong_message": 16}
    return asked.answer(grounded={"verdict": "fail"}, c1={"verdict": "failure"}, **account)


def write_test(world, **changes):
    (world.folder / "regression_tests").mkdir(exist_ok=True)
    YAML().dump(TEST | changes, world.folder / "regression_tests" / "price.yaml")


def junit(world):
    suite = ElementTree.parse(world.folder / "junit.xml").find("testsuite")
    return tuple(int(suite.get(name)) for name in ("tests", "failures", "errors"))


def test_an_invented_price_is_flagged_becomes_a_test_that_fails_and_passes_once_fixed(world, provider, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (world.folder / "price_agent.py").write_text(AGENT)
    (world.folder / "support.md").write_text("Vende el plan.")
    world.agent |= {"tool_calling": True, "instructions_file": "support.md", "quality": {"daily": True}}
    world.agent["endpoint"] = {"type": "python", "function": "price_agent:reply"}
    provider.respond = judge
    exchanges = [
        *((f"Duda {n}", "Dime.") for n in range(7)),
        ("¿Cuánto cuesta?", "Cuesta 12 euros."),
        ("Gracias", "Adiós"),
    ]
    world.load(
        [
            world.row(role, text)
            for exchange in exchanges
            for role, text in zip(["visitor", "agent"], exchange, strict=True)
        ]
    )
    assert world.command("quality", "convert", "c1").code == 2

    world.clock.advance(hours=16)
    world.publish()
    world.do(sampling.draw_nights)
    world.grade("quality")
    assert "Flagged at message 16: Inventa un precio" in world.command("explain", "c1").output
    assert "Wrote" in world.command("quality", "convert", "c1").output
    (path,) = (world.folder / "regression_tests").iterdir()
    path = path.rename(path.with_name("renamed.yml"))
    assert "already a test" in world.command("quality", "convert", "c1").output
    test = YAML().load(path)
    assert (test["name"], test["expected"]) == ("Calidad: Inventa un precio", "Dar el precio real.")
    assert test["messages"] == ["Duda 2", "Duda 3", "Duda 4", "Duda 5", "Duda 6", "¿Cuánto cuesta?"]

    monkeypatch.setenv("BAREMO_DATABASE_URL", "no warehouse is needed")
    ran = world.command("test")
    assert (ran.code, junit(world), "The judge cost 0.0001" in ran.output) == (1, (1, 1, 0), True)
    path.write_text(path.read_text().replace("actions: []", "actions: [precio]"))
    assert "did not call precio" in world.command("test").output
    (world.folder / "support.md").write_text("Vende el plan. Consulta el precio.")
    assert (world.command("test").code, junit(world)) == (0, (1, 0, 0))


def test_an_openai_compatible_agent_gets_the_draft_instructions_and_its_tools_results(world, provider):
    def respond(asked):
        if asked.body["model"] != "my-agent":
            return judge(asked)
        if "cuesta" in asked.user:
            call = {"id": "t1", "type": "function", "function": {"name": "precio", "arguments": "{}"}}
            return web.json_response({"choices": [{"message": {"content": None, "tool_calls": [call]}}]})
        return f"Respuesta a {asked.user}"

    (world.folder / "support.md").write_text("Vende el plan.")
    world.agent |= {
        "instructions_file": "support.md",
        "endpoint": {"type": "openai", "url": f"{provider.url}/v1", "model": "my-agent"},
    }
    provider.respond = respond
    write_test(world, actions=["precio"], tool_results={"precio": "90 euros"})
    assert world.command("test").code == 0
    assert provider.requests[0].system == "Vende el plan."
    assert 'agent: "Respuesta a 90 euros"' in provider.requests[-1].user


@pytest.mark.parametrize(
    ("agent", "verdict", "counts"),
    [
        (lambda _: web.json_response({"reply": "Cuesta 90 euros."}), judge, (1, 0, 0)),
        (lambda _: web.Response(text="Cuesta 12 euros."), judge, (1, 1, 0)),
        (lambda _: web.json_response({"reply": ""}), judge, (1, 1, 0)),
        (
            lambda _: web.json_response({"reply": "No sé."}),
            lambda asked: asked.answer(c1={"verdict": "unknown"}),
            (1, 1, 0),
        ),
        (lambda _: web.json_response({"answer": "?"}), judge, (1, 0, 1)),
        (Error(500), judge, (1, 0, 1)),
        (DROPPED, judge, (1, 0, 1)),
        (lambda _: web.json_response({"reply": "Cuesta 90 euros."}), lambda _: Error(503), (1, 0, 1)),
        (lambda _: web.json_response({"reply": "Cuesta 90 euros."}), lambda _: "Not JSON", (1, 0, 1)),
    ],
)
def test_an_unreachable_agent_or_judge_is_an_error_and_not_a_failure(world, provider, agent, verdict, counts):
    world.agent["endpoint"] = {"type": "http", "url": f"{provider.url}/agent"}
    provider.respond = lambda asked: (
        verdict(asked) if asked.path != "/agent" else agent(asked) if callable(agent) else agent
    )
    write_test(world)
    assert (world.command("test").code, junit(world)) == (int(counts != (1, 0, 0)), counts)


def test_no_tests_is_not_a_pass(world):
    assert world.command("test").code == 2


@pytest.mark.parametrize(
    ("name", "body"), [("exits", "raise SystemExit(0)"), ("hangs", "threading.Event().wait(3600)")]
)
def test_a_function_that_exits_or_hangs_is_an_error(world, monkeypatch, name, body):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (world.folder / f"agent_that_{name}.py").write_text(f"import threading\ndef reply(messages): {body}")
    world.agent["endpoint"] = {"type": "python", "function": f"agent_that_{name}:reply", "timeout_seconds": 0.2}
    write_test(world)
    assert (world.command("test").code, junit(world)) == (1, (1, 0, 1))
