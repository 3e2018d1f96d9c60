"""A registered trial's report, and the review of its records. These read only the warehouse."""

from dataclasses import dataclass
from typing import NamedTuple

from baremo.calls import Json
from baremo.errors import UserError
from baremo.text import storable, to_json
from baremo.trials.cases import Case
from baremo.trials.contract import Contract
from baremo.trials.findings import Finding
from baremo.trials.report import Report, build_report
from baremo.trials.review import OUTCOMES, Decision, check_correction, obstacles
from services.session import Session
from warehouse import trial_tasks, trials
from warehouse.connection import Row


class Field(NamedTuple):
    """Its values are written as JSON."""

    name: str
    prepared: list[str | None]  # In each record. None where that has no such key.
    expected: str  # Empty for one that is not compared.


@dataclass(frozen=True)
class TaskToReview:
    """It does not name the configuration, so that a review is blind. A real request is not masked here."""

    task_key: int
    trial_key: int
    case: Case
    contract: Contract
    records: list[Json]
    provisional_outcome: str
    findings: list[Finding]
    obstacles: dict[Decision, str]

    def fields(self) -> list[Field]:
        """The contract's and then any others, without the commentary, which must not sway a reviewer."""
        contract, expected = self.contract, self.case.expected
        return [
            Field(
                name,
                [to_json(record[name]) if name in record else None for record in self.records],
                to_json(expected.get(name, contract.terms.absent)) if name in contract.compared else "",
            )
            for name in dict.fromkeys([*contract.schema["required"], *(key for each in self.records for key in each)])
            if name not in contract.terms.commentary
        ]


def trial_report(session: Session, name: str, compare: tuple[str, str] | None = None) -> Report:
    connection, trial = session.connection, _registered(session, name)
    key = trial["trial_key"]
    entrants, results = trials.read_entrants(connection, key), trials.read_results(connection, key)
    return build_report(trial, trials.case_counts(connection, key), entrants, results, compare)


def review_queue(
    session: Session, name: str, configuration: str | None = None, case_id: str | None = None, again: bool = False
) -> list[int]:
    """The keys of the finished tasks that have no decision or, with `again`, of all."""
    trials.erase_expired(session.connection, session.clock.now())
    key = _registered(session, name)["trial_key"]
    return trial_tasks.keys_to_review(session.connection, key, configuration, case_id, again)


def task_to_review(session: Session, task_key: int) -> TaskToReview:
    trials.erase_expired(session.connection, session.clock.now())
    row = trial_tasks.read_reviewable(session.connection, task_key)
    if row is None:
        raise UserError("This task cannot be reviewed: it is unfinished, or its case has changed or been erased.")
    case, contract = Case.model_validate(row["definition"]), Contract.from_stored(row["contract"])
    records = trial_tasks.read_destination(session.connection, task_key)
    barred = obstacles(records[-1] if records else None, row["critical_errors"], case, contract)
    findings = [Finding(*finding) for finding in row["findings"]]
    return TaskToReview(
        task_key, row["trial_key"], case, contract, records, row["provisional_outcome"], findings, barred
    )


def decide(
    session: Session, task_key: int, decision: Decision, reviewer: str, seconds: float, changes: Json | None = None
) -> None:
    """`changes` are the fields that a correction sets. Keys outside the contract are dropped from the record."""
    task, connection, correction = task_to_review(session, task_key), session.connection, None
    if decision in task.obstacles:
        raise UserError(task.obstacles[decision])
    if decision == "correct":
        record, known = task.records[-1], task.contract.schema["properties"]
        correction = {key: value for key, value in record.items() if key in known} | storable(changes or {})
        check_correction(correction, record, task.case, task.contract)
    with connection.transaction():
        now = session.clock.now()
        trial_tasks.write_review(connection, task_key, OUTCOMES[decision], correction, reviewer, now, max(seconds, 0))
        trials.note_change(connection, task.trial_key)


def _registered(session: Session, name: str) -> Row:
    if trial := trials.read_trials(session.connection).get(name):
        return trial
    raise UserError(f"The trial {name} is not in the warehouse yet. Run it with `baremo trial run`.")
