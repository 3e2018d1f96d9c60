"""What the engine holds while it works."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from baremo.batching import is_batched
from baremo.calls import Reply, Request
from baremo.judging import Judging
from baremo.transcript import Conversation, Upload
from baremo.work import JUDGE_TROUBLE, Work
from resources.judges.judge import Judge
from warehouse.grades import Grade
from warehouse.ledger import Call
from warehouse.queue import Lane


class Assignment(NamedTuple):
    """What one run of the engine is to take on."""

    graders: list[str]
    # For a run that no one asked for. It heeds holds, and takes no more work once this is false.
    is_on_shift: Callable[[], bool] | None = None
    only: Work | None = None


@dataclass(eq=False)
class Job:
    """Claimed work that needs the judge."""

    work: Work
    judge: Judge
    judging: Judging
    conversation: Conversation  # As it was claimed. The answer from a batch may be about an earlier state of it.
    request: Request | None = None
    call: Call | None = None
    reply: Reply | None = None
    is_sent: bool = False
    pause: float = 0
    setbacks: int = 0
    successes_before: int = 0  # The judge's count when this job's setbacks began.
    earlier: list[Grade] = field(default_factory=list)
    uploads: dict[str, Upload] | None = None  # A job with no request is out to have these read.

    @property
    def lane(self) -> Lane:
        return Lane(self.work.workspace, self.work.agent)

    @property
    def is_batched(self) -> bool:
        return is_batched(self.work, self.judge.profile.settings)


class Ending(NamedTuple):
    """How claimed work is to be handed back."""

    work: Work  # As it should be stored, unless it has a new grade or has moved on since the claim.
    conversation: Conversation
    judging: Judging | None = None
    grade: Grade | None = None


class Stop(NamedTuple):
    """Why a lane gets no more calls in this run."""

    reason: str
    detail: str | None
    until: datetime


@dataclass
class Tally:
    graded: Counter[str] = field(default_factory=Counter)  # By grader.
    reused: int = 0
    ungraded: Counter[tuple[str, str]] = field(default_factory=Counter)  # By status and reason.
    stops: dict[Lane, Stop] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)  # An example for each reason.
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0
    batched: int = 0  # Calls that were sent off in batches.
    batch_errors: list[str] = field(default_factory=list)

    def count(self, call: Call) -> None:
        if call.outcome:
            self.calls += 1
            self.input_tokens += call.input_tokens or 0
            self.output_tokens += call.output_tokens or 0
            self.cost_usd += call.cost_usd or 0

    @contextmanager
    def undone_on_error(self) -> Iterator[None]:
        """Grades that were not committed do not count. Their calls do, since they were made."""
        before = self.graded.copy(), self.reused, self.ungraded.copy()
        try:
            yield
        except Exception:
            self.graded, self.reused, self.ungraded = before
            raise

    def carry_on_from(self, earlier: Tally) -> None:
        """Count what an attempt that was cut short had done. What it left undone will be met again."""
        self.graded += earlier.graded
        self.ungraded += Counter({key: count for key, count in earlier.ungraded.items() if key[0] == "failed"})
        for name in ("reused", "calls", "input_tokens", "output_tokens", "cost_usd", "batched"):
            setattr(self, name, getattr(self, name) + getattr(earlier, name))

    @property
    def handled(self) -> int:
        return self.graded.total() + self.reused + self.ungraded.total()

    @property
    def went_wrong(self) -> bool:
        reasons = {reason for _, reason in self.ungraded} | {stop.reason for stop in self.stops.values()}
        return bool(self.batch_errors) or not reasons.isdisjoint(JUDGE_TROUBLE)
