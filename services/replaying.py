"""Plays regression tests to the user's agent. It needs no warehouse, so no budget or ledger applies."""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from baremo.calls import Reply, Request
from baremo.clock import Clock
from baremo.errors import Unavailable, UserError
from baremo.judging import Judging
from baremo.project import JudgeSettings
from baremo.project_folder import Project
from baremo.regression import RegressionTest, as_case, missing_actions
from baremo.transcript import Message
from baremo.yaml_files import read_yaml
from resources.agent_under_test import Chat
from resources.documents import plain_text
from resources.judges.judge import Judge
from resources.judges.profile import profile_of
from services.asking import see_through

TESTS_AT_ONCE = 4
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass
class Replay:
    path: Path
    name: str
    outcome: Literal["passed", "failed", "error"] = "error"
    detail: str = ""
    played: list[Message] = field(default_factory=list)
    cost_usd: float = 0
    seconds: float = 0

    @property
    def transcript(self) -> str:
        lines = []
        for message in self.played:
            calls = [f"[calls {call.name} {call.arguments}]" for call in message.tool_calls or ()]
            lines.append(" ".join(filter(None, [f"{message.role}:", message.text, *calls])))
        return "\n".join(lines)


def replay_all(project: Project, paths: list[Path], clock: Clock, on_done: Callable[[Replay], None]) -> list[Replay]:
    async def run() -> list[Replay]:
        judges: dict[JudgeSettings | None, Judge] = {}
        places = asyncio.Semaphore(TESTS_AT_ONCE)

        async def one(path: Path) -> Replay:
            async with places:
                replay, started = Replay(path, path.stem), time.perf_counter()
                try:
                    await _replay(project, read_yaml(path, RegressionTest), replay, judges, clock)
                except (UserError, Unavailable) as error:
                    replay.detail = str(error)
                replay.seconds = time.perf_counter() - started
                on_done(replay)
                return replay

        try:
            return await asyncio.gather(*map(one, paths))
        finally:
            for judge in judges.values():
                await judge.close()

    return asyncio.run(run())


async def _replay(
    project: Project, test: RegressionTest, replay: Replay, judges: dict[JudgeSettings | None, Judge], clock: Clock
) -> None:
    replay.name, agent = test.name, project.settings.agent(test.workspace, test.agent)
    if agent.endpoint is None:
        raise UserError(
            f"{test.workspace}/{test.agent} has no `endpoint` in baremo.yaml. Add one, so that it can be reached."
        )
    settings = project.settings.judge_for(test.workspace, test.agent)
    if settings not in judges:
        judges[settings] = Judge(profile_of(settings))
    # The draft, since the point is to try a fix before it is published.
    instructions = plain_text(project.folder / agent.instructions_file) if agent.instructions_file else None
    chat = Chat(agent.endpoint, project.folder, instructions, test.tool_results)
    replay.played = chat.played
    for text in test.messages:
        await chat.say(text)
    if missing := missing_actions(test, chat.played):
        replay.outcome, replay.detail = "failed", f"The agent did not call {', '.join(missing)}."
        return
    judge = judges[settings]
    case = as_case(test, chat.played, agent.language, instructions, clock.now())
    judging = Judging(replace(case, masking=project.settings.mask), judge.profile.limits)
    if judging.is_done:
        replay.outcome, replay.detail = "failed", "The agent said nothing."
        return

    async def ask(request: Request) -> Reply:
        reply = await judge.ask(request)
        replay.cost_usd += judge.profile.price.cost(reply.usage) if reply.usage else 0
        return reply

    await see_through(judging, ask, clock)
    if judging.failure:
        raise Unavailable(f"The judge gave no usable answer. {judging.failure.detail}")
    (result,) = judging.result().details["criteria"]
    replay.outcome, replay.detail = "passed" if result["outcome"] == "success" else "failed", result["reasoning"]


def junit_xml(replays: list[Replay]) -> bytes:
    def text(value: str) -> str:
        return _NOT_XML.sub("\ufffd", value)

    outcomes = [replay.outcome for replay in replays]
    counts = {"tests": len(replays), "failures": outcomes.count("failed"), "errors": outcomes.count("error")}
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", {name: str(n) for name, n in counts.items()}, name="baremo")
    for replay in replays:
        names = {"name": text(replay.name), "classname": text(replay.path.stem), "time": f"{replay.seconds:.3f}"}
        case = ElementTree.SubElement(suite, "testcase", names)
        if replay.outcome != "passed":
            ElementTree.SubElement(
                case, "failure" if replay.outcome == "failed" else "error", message=text(replay.detail)
            )
        ElementTree.SubElement(case, "system-out").text = text(replay.transcript)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))
