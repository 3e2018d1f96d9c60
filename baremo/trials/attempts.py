"""One try at one request: how it can end, whether another follows, and what its trace may keep."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated, Any

import msgspec

from baremo.calls import Json
from baremo.masking import MASK, masked_record
from baremo.text import parse_json, shorten, storable
from baremo.trials.contract import REQUEST_ID, REVIEW_STATUS, STATUSES, Contract


class Status(StrEnum):
    ANSWERED = "answered"
    # The automation's own failures. Each uses up a try.
    TIMED_OUT = "timed_out"
    ERROR = "error"
    INVALID = "invalid"
    TOO_LONG = "too_long"
    # These say nothing of the automation, so the task waits rather than fails.
    UNREACHABLE = "unreachable"
    BLOCKED = "blocked"
    INTERRUPTED = "interrupted"


FAILURES = (Status.TIMED_OUT, Status.ERROR, Status.INVALID)


@dataclass(frozen=True)
class Attempt:
    status: Status
    records: Sequence[Json] = ()
    output: Any = None  # As it came, usable or not.
    error: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None  # None where it is not known.
    seconds: float | None = None  # Where the automation timed it apart from any wait for its turn.
    retry_after: float | None = None


class _Usage(msgspec.Struct, forbid_unknown_fields=True):
    input_tokens: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] | None = None
    output_tokens: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] | None = None
    cost_usd: Annotated[float, msgspec.Meta(ge=0, lt=1e9)] | None = None


class _Envelope(msgspec.Struct, forbid_unknown_fields=True):
    records: list[Json]
    usage: _Usage = msgspec.field(default_factory=_Usage)


def answered(returned: Any) -> Attempt:
    """Reads a record, a list of records to write, or `{"records": [...], "usage": {...}}`."""
    try:
        output = parse_json(json.dumps(returned, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        return Attempt(Status.INVALID, error=f"The output is not JSON: {error}")
    is_envelope = isinstance(output, dict) and "records" in output and REQUEST_ID not in output
    records = [output] if isinstance(output, dict) else [] if output is None else output
    try:
        envelope = msgspec.convert(output if is_envelope else {"records": records}, _Envelope)
    except msgspec.ValidationError as error:
        return Attempt(Status.INVALID, output=output, error=f"The output is not a record or a list of them: {error}")
    return Attempt(Status.ANSWERED, envelope.records, output, **msgspec.structs.asdict(envelope.usage))


def answered_in_json(text: str) -> Attempt:
    try:
        return answered(parse_json(text))
    except ValueError:
        return Attempt(Status.INVALID, output=storable(text), error="The output is not valid JSON.")


def next_delivery(history: Sequence[tuple[int, str]], deliveries: int, retries: int) -> int | None:
    """Which delivery to try, given each earlier attempt's delivery and status. None once the task is over."""
    for delivery in range(1, deliveries + 1):
        statuses = [status for number, status in history if number == delivery]
        is_settled = Status.ANSWERED in statuses or Status.TOO_LONG in statuses
        if not is_settled and sum(status in FAILURES for status in statuses) <= retries:
            return delivery
    return None


def traced(attempt: Attempt, contract: Contract, is_real: bool) -> Attempt:
    """For a real request, only which fields were filled. Any value, extra key or error might repeat it."""
    if not is_real:
        return replace(attempt, error=attempt.error and shorten(storable(attempt.error), 1000))
    output = [_masked(record, contract) for record in attempt.records] or (None if attempt.output is None else MASK)
    return replace(attempt, records=(), output=output, error=attempt.error and MASK)


def _masked(record: Json, contract: Contract) -> Json:
    def is_harmless(key: str, value: Any) -> bool:
        return contract.is_absent(value) or (key == REVIEW_STATUS and value in STATUSES)

    return masked_record(record, contract.schema["properties"], is_harmless)
