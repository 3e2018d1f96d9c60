"""Regression tests: what one holds, how a flagged conversation becomes one, and how it is judged."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from pydantic import Field

from baremo.calls import Json
from baremo.graders.base import Case
from baremo.masking import Masker
from baremo.phrases import phrase
from baremo.project import AgentSettings, Waits
from baremo.section import Section
from baremo.transcript import Conversation, Message, Turn
from baremo.versions import Version
from baremo.work import Work

MAX_MESSAGES = 6


class Origin(Section):
    conversation: str
    date: date


class RegressionTest(Section):
    name: str = Field(min_length=1)
    workspace: str
    agent: str
    messages: tuple[str, ...] = Field(min_length=1)
    """What the visitor says, in order."""
    expected: str = Field(min_length=1)
    """What must happen. The judge checks it."""
    actions: tuple[str, ...] = ()
    """Tools that the agent must call. Code checks them."""
    tool_results: dict[str, str] = Field(default_factory=dict)
    """What each tool returns, for an OpenAI-compatible agent that leaves running them to its caller."""
    origin: Origin | None = None


def from_flag(
    conversation: Conversation, agent: str, day: date, flag: Json, language: str, mask: Masker
) -> RegressionTest | None:
    """None if the visitor had said nothing by the time it went wrong."""
    wrong = conversation.turn_of(flag["message_id"])
    said = [
        f"{turn.message.step}: {turn.message.text}" if turn.message.step else turn.message.text
        for turn in mask.turns(conversation.turns[: wrong.number if wrong else None])
        if turn.message.role == "visitor" and turn.message.text.strip()
    ]
    if not said:
        return None
    return RegressionTest(
        name=f"{phrase(language, 'quality')}: {mask(flag['reason'])}",
        workspace=conversation.workspace,
        agent=agent,
        messages=tuple(said[-MAX_MESSAGES:]),
        expected=mask(flag["should_have"]),
        origin=Origin(conversation=conversation.id, date=day),
    )


def missing_actions(test: RegressionTest, played: list[Message]) -> list[str]:
    called = {call.name for message in played for call in message.tool_calls or ()}
    return [action for action in test.actions if action not in called]


def as_case(
    test: RegressionTest, played: list[Message], language: str, instructions: str | None, now: datetime
) -> Case:
    """The expected behaviour is an evaluation with one criterion, so it gets the same prompt and checks."""
    criterion = {
        "name": "Expected behaviour",
        "about": "agent",
        "instructions": f"The agent does this: {test.expected}",
    }
    settings = AgentSettings.model_validate({"language": language, "evaluation": {"criteria": [criterion]}})
    version = Version(1, now, settings, instructions)
    turns = tuple(Turn(number, now, message) for number, message in enumerate(played, 1))
    conversation = Conversation(0, test.workspace, test.name, test.agent, now, turns=turns)
    return Case(
        conversation,
        Work(0, test.workspace, test.agent, "evaluation", now),
        [version],
        version,
        Waits(),
        ZoneInfo("UTC"),
    )
