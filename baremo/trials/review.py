"""What a reviewer may decide about a task."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

from baremo.calls import Json
from baremo.errors import UserError
from baremo.text import parse_json
from baremo.trials.cases import Case
from baremo.trials.comparison import TaskOutcome, breaches
from baremo.trials.contract import Contract

Decision = Literal["accept", "correct", "reject"]
OUTCOMES: dict[Decision, TaskOutcome] = {
    "accept": "accepted",
    "correct": "accepted_after_correction",
    "reject": "rejected",
}


def obstacles(record: Json | None, critical: Sequence[str], case: Case, contract: Contract) -> dict[Decision, str]:
    """The decisions that cannot be taken, each with why."""
    if record is None or critical:
        why = "A critical error rejects the task." if critical else "There is no record, so the task is rejected."
        return {"accept": why, "correct": why}
    if broken := _broken(record, case, contract):
        return {"accept": f"The record breaks the contract: {broken}. Correct it or reject it."}
    return {}


def check_correction(correction: Json, record: Json | None, case: Case, contract: Contract) -> None:
    if broken := _broken(correction, case, contract):
        raise UserError(f"The correction breaks the contract: {broken}.")
    commentary = dict.fromkeys(contract.terms.commentary)
    if record and correction | commentary == record | commentary and not _broken(record, case, contract):
        raise UserError("The correction changes no compared field. Change one, or accept the record.")


def typed(text: str, field: str, contract: Contract) -> Any:
    """JSON where the field takes that value, so that a budget is a number and a phone number stays text."""
    if not text:
        return contract.terms.absent
    with suppress(ValueError):
        value = parse_json(text)
        # "1.500" is a thousand and a half to some, and one and a half to others.
        is_plain = not isinstance(value, float) or len(text.partition(".")[2]) != 3
        if is_plain and not any(error.path for error in contract.validator.iter_errors({field: value})):
            return value
    return text


def _broken(record: Json, case: Case, contract: Contract) -> str:
    return "; ".join(explanation for _, explanation in breaches(record, case, contract))
