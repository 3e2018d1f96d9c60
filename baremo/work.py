"""The state of one grader's work on one conversation: its queue entry and its explanation."""

from datetime import datetime
from enum import IntEnum
from typing import Literal

import msgspec

from baremo.calls import Json

Status = Literal["graded", "waiting", "skipped", "failed"]


class Priority(IntEnum):
    LIVE = 0
    BACKFILL = 1
    HISTORY = 2


class Work(msgspec.Struct):
    conversation_key: int
    workspace: str
    agent: str
    grader: str
    last_message_at: datetime
    part: str = ""  # What was asked for, where a grader works on request: a day, or a message.
    status: Status = "waiting"
    reason: str | None = "queued"
    detail: str | None = None
    due_at: datetime | None = None
    priority: int = Priority.LIVE
    is_stale: bool = False
    is_backfill: bool = False  # A backfill has been asked for and not yet done.
    backfill_version: int | None = None  # Kept afterwards, so that a result never returns to an older rubric.
    grade_id: int | None = None
    graded_up_to: datetime | None = None
    graded_content: str | None = None
    graded_trigger: str | None = None
    automatic_grades: int = 0
    setbacks: int = 0  # How often it has been put back because the judge could not be had.
    progress: Json | None = None  # Answers already paid for, where a grade takes several calls.
    use_batch: bool | None = None  # What was asked for this once. None follows the judge's `batch` setting.
    in_batch: bool = False  # A call is out in a batch, and no other is made until its reply has been read.
    revision: int = 0
    id: int | None = None


# What each reason means, and what to do about it.
REASONS = {
    "queued": "It is due, and the next run grades it.",
    "still_active": "The conversation has not been quiet for long enough.",
    "not_published": "The agent has no published version. Its first run publishes one.",
    "lost_rows": "A row of it was rejected. Mend the row and load it again, or see `baremo rejected --accept`.",
    "no_budget": "The budget is spent. Work resumes when it renews, or when you raise it in baremo.yaml.",
    "in_batch": "It is in a batch at the provider, for up to a day. The first run after that ends collects it.",
    "budget_in_batches": "Batches have reserved the budget. Work resumes when one is collected, or it renews.",
    "judge_not_configured": "The judge is not set up. `baremo check` says what is missing.",
    "judge_unavailable": "The judge could not be reached. Waiting work resumes by itself.",
    "judge_rate_limited": "The provider is limiting calls. Work resumes by itself.",
    "judge_key_rejected": "The provider rejected the key. Work resumes once the key is right.",
    "judge_out_of_credit": "The provider account is out of credit. Work resumes once it is topped up.",
    "judge_misconfigured": "The provider rejects the judge's settings. Mend them in baremo.yaml.",
    "judge_not_recorded": "The demo's recorded judge has no answer for it. Set a live judge in baremo.yaml.",
    "disabled": "This grader is off in the version that applies. Turn it on, then `baremo run --regrade`.",
    "no_criteria": "Evaluation is on but has no criteria. Add some, then `baremo run --regrade`.",
    "no_objectives": "Objectives are on but there are none. Add some, then `baremo publish`.",
    "agent_not_configured": "This agent wrote in another's conversation, and is not in baremo.yaml.",
    "no_agent_reply": "No reply from the agent was delivered.",
    "no_visitor_message": "The visitor wrote nothing that this grader reads.",
    "test_conversation": "It is marked as a test.",
    "transcript_deleted": "Its messages were older than `retention.transcript_days`, and have been deleted.",
    "needs_backfill": "It is history beyond one day's budget. `baremo backfill` grades it.",
    "judge_refused": "The judge refused five times. `baremo retry` asks again.",
    "judge_invalid": "The judge gave five answers that could not be used. `baremo retry` asks again.",
    "judge_truncated": "The judge's answer was cut off five times. Lower `effort`, then `baremo retry`.",
    "judge_too_long": "The prompt does not fit the judge. Raise its context, then `baremo retry`.",
    "judge_rejected": "The provider rejected the request. Mend the cause, then `baremo retry`.",
}

# Waiting for these means that something is wrong, rather than that it is not time yet.
JUDGE_TROUBLE = tuple(reason for reason in REASONS if reason.startswith("judge_"))
