"""What the API answers with. The docstrings of the fields reach the OpenAPI document."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

from baremo.work import Status


class Model(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Rejected(Model):
    line: int
    cause: str


class Advice(Model):
    """Whether the visitor's last message shows frustration, and what the agent should do about it."""

    checked: bool
    reason: str | None = None
    """Why it was not checked: timeout, not_live, not_one_conversation, or a reason for a missing grade."""
    is_frustrated: bool = False
    signs: list[str] = []
    """Any of irritated, repeating and wants_human."""
    guidance: str | None = None
    """For the agent's next reply, in its language."""
    offer_handoff: bool = False
    """True for one message of a conversation at most, and only if the agent takes requests."""


class Receipt(Model):
    """What is now committed."""

    conversations: int
    messages: int
    """All that were read, new or not."""
    new_messages: int
    edited_messages: int
    rejected: int
    """Rows that were set aside. Their conversations are not graded until the rows are sent again, mended."""
    rejections: list[Rejected]
    """The first five."""
    notes: list[str]
    advice: Advice | None = None


class Grade(Model):
    score: float | None
    """From 0 to 100."""
    graded_at: datetime
    model: str
    agent_version: int
    is_truncated: bool
    result: dict[str, Any]
    """The grader's verdicts, reasoning and checked evidence."""


class Result(Model):
    grader: str
    """evaluation, objectives, sentiment, quality, or frustration for a live check."""
    agent: str
    part: str | None
    """The sampled day for quality, and the message's id for a live check."""
    status: Status
    reason: str | None
    """Why it is not graded."""
    explanation: str | None
    is_stale: bool
    grade: Grade | None
    """The current grade. Work that is waiting may still have an earlier one."""


class Results(Model):
    conversation_id: str
    workspace: str
    agent: str
    message_count: int
    started_at: datetime
    last_message_at: datetime
    is_expired: bool
    """Retention has deleted its messages and the judge's prose, and kept its scores."""
    cost_usd: float
    """Of the judge's calls whose cost is known."""
    results: list[Result]
