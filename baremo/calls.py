"""One call to a model: what is asked, and how it can turn out."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from baremo.prices import Usage
from baremo.text import to_json

Json = dict[str, Any]

# Roles and the provider's own framing, which no text of ours accounts for.
_FRAMING_TOKENS = 500


class Outcome(StrEnum):
    ANSWERED = "answered"
    # The call went through, but gave nothing to use.
    INVALID = "invalid"
    TRUNCATED = "truncated"
    REFUSED = "refused"
    TOO_LONG = "too_long"
    REJECTED = "rejected"
    # Passing trouble.
    RATE_LIMITED = "rate_limited"
    UNAVAILABLE = "unavailable"
    # Nothing will work until someone mends the account or the settings.
    KEY_REJECTED = "key_rejected"
    OUT_OF_CREDIT = "out_of_credit"
    MISCONFIGURED = "misconfigured"
    # The run was stopped while it was in flight.
    INTERRUPTED = "interrupted"
    # Its batch ran out of time or was cancelled first, so it was not billed.
    EXPIRED = "expired"
    # No call was made.
    NOT_RECORDED = "not_recorded"
    UNSENT = "unsent"


PASSING = (Outcome.RATE_LIMITED, Outcome.UNAVAILABLE)
BLOCKING = (Outcome.KEY_REJECTED, Outcome.OUT_OF_CREDIT, Outcome.MISCONFIGURED)
TROUBLE = (*PASSING, *BLOCKING, Outcome.REJECTED)


@dataclass(frozen=True)
class Request:
    system: str
    user: str
    schema: Json
    max_output_tokens: int
    subject: str = ""  # Identifies the rubric and transcript, whatever the wording of the prompt.
    images: tuple[tuple[str, str], ...] = ()  # Each one's caption, and its JPEG in base64.
    image_tokens: int = 0  # The most that they can be billed as, together.
    temperature: float | None = None  # Only for a model that takes one. Open models otherwise get 0.
    cache_system: bool = False  # Whether the provider is to cache the prompt up to the end of `system`.

    @property
    def prompt_bytes(self) -> int:
        return len(self.system.encode()) + len(self.user.encode()) + len(to_json(self.schema))

    @property
    def most_usage(self) -> Usage:
        """An upper bound: no token is shorter than a byte."""
        return Usage(self.prompt_bytes + self.image_tokens + _FRAMING_TOKENS, self.max_output_tokens)


@dataclass(frozen=True)
class Reply:
    outcome: Outcome
    text: str = ""  # The answer, or else what went wrong.
    usage: Usage | None = Usage()  # noqa: RUF009  (None where it is unknown what was billed)
    retry_after: float | None = None
    context_tokens: int | None = None  # The model's real limit, where an overflow revealed it.
    seconds: float = 0
    timed_out: bool = False
