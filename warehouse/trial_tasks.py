"""A trial's tasks: their attempts, their destination and their reviews."""

from collections.abc import Collection, Sequence
from datetime import datetime

from psycopg.types.json import Jsonb

from baremo.calls import Json
from baremo.trials.attempts import Attempt
from baremo.trials.cases import REPETITIONS
from baremo.trials.comparison import Assessment
from baremo.trials.contract import REQUEST_ID
from warehouse.connection import Connection, Row, column, rows

_TASKS = "baremo_grading.trial_tasks as tasks join baremo_grading.trial_cases as cases using (case_key)"
_ATTEMPT = "task_key = %s and attempt = %s"


def open_tasks(connection: Connection, configuration_key: int, case_sets: Collection[str]) -> list[Row]:
    """Make any that are missing. Returns the unfinished ones, each with its earlier attempts."""
    parameters = {"key": configuration_key, "sets": list(case_sets)}
    connection.execute(
        f"""
        insert into baremo_grading.trial_tasks (configuration_key, case_key, repetition)
        select configuration_key, case_key, repetition
        from baremo_grading.trial_configurations join baremo_grading.trial_cases as cases using (trial_key),
            generate_series(1, {REPETITIONS}) as repetition
        where configuration_key = %(key)s and cases.is_current and case_set = any(%(sets)s)
        order by case_key, repetition on conflict do nothing
        """,
        parameters,
    )
    query = f"""
        select task_key, definition, (
            select coalesce(jsonb_agg(jsonb_build_array(delivery, status) order by attempt), '[]')
            from baremo_grading.trial_attempts where task_key = tasks.task_key
        ) as history
        from {_TASKS}
        where configuration_key = %(key)s and is_current and case_set = any(%(sets)s) and provisional_outcome is null
        order by task_key
    """
    return rows(connection, query, parameters)


def begin_attempt(connection: Connection, task_key: int, number: int, delivery: int, now: datetime) -> None:
    query = "insert into baremo_grading.trial_attempts values (%s, %s, %s, %s)"
    connection.execute(query, [task_key, number, delivery, now])


def drop_attempt(connection: Connection, task_key: int, number: int) -> None:
    connection.execute(f"delete from baremo_grading.trial_attempts where {_ATTEMPT}", [task_key, number])


def end_attempt(connection: Connection, task_key: int, number: int, trace: Attempt, now: datetime) -> None:
    query = f"""
        update baremo_grading.trial_attempts set status = %s, output = %s, error = %s, ended_at = %s,
            seconds = coalesce(%s, extract(epoch from %s - started_at)),
            input_tokens = %s, output_tokens = %s, cost_usd = %s
        where {_ATTEMPT}
    """
    ending = [trace.status.value, None if trace.output is None else Jsonb(trace.output), trace.error, now]
    usage = [trace.seconds, now, trace.input_tokens, trace.output_tokens, trace.cost_usd]
    connection.execute(query, [*ending, *usage, task_key, number])


def write_records(connection: Connection, task_key: int, records: Sequence[Json], upsert: bool) -> None:
    for record in map(Jsonb, records):
        if upsert:
            connection.execute(
                "delete from baremo_grading.trial_destination "
                f"where task_key = %s and record -> '{REQUEST_ID}' = %s -> '{REQUEST_ID}'",
                [task_key, record],
            )
        query = "insert into baremo_grading.trial_destination (task_key, record) values (%s, %s)"
        connection.execute(query, [task_key, record])


def read_destination(connection: Connection, task_key: int) -> list[Json]:
    query = "select record from baremo_grading.trial_destination where task_key = %s order by record_key"
    return column(connection, query, [task_key])


def finish(connection: Connection, task_key: int, assessment: Assessment) -> None:
    connection.execute(
        """
        update baremo_grading.trial_tasks set provisional_outcome = %s, abstained = %s, findings = %s,
            critical_errors = %s where task_key = %s
        """,
        [assessment.outcome, assessment.abstained, Jsonb(assessment.findings), assessment.critical_errors, task_key],
    )


_REVIEWABLE = f"""
    {_TASKS} join baremo_grading.trial_configurations as configurations using (configuration_key)
    where cases.is_current and definition is not null and provisional_outcome is not null
"""


def keys_to_review(
    connection: Connection, trial_key: int, configuration: str | None, case_id: str | None, again: bool
) -> list[int]:
    """Shuffled within a case, so that the order does not give the configuration away."""
    query = f"""
        select task_key from {_REVIEWABLE} and cases.trial_key = %s and configurations.is_current
            and name = coalesce(%s, name) and case_id = coalesce(%s, case_id)
            and (%s or not exists (select from baremo_grading.trial_reviews where task_key = tasks.task_key))
        order by repetition, case_set desc, case_key, md5(task_key::text)
    """
    return column(connection, query, [trial_key, configuration, case_id, again])


def read_reviewable(connection: Connection, task_key: int) -> Row | None:
    query = f"select tasks.*, cases.trial_key, definition, contract from {_REVIEWABLE} and task_key = %s"
    return next(iter(rows(connection, query, [task_key])), None)


def write_review(
    connection: Connection,
    task_key: int,
    outcome: str,
    correction: Json | None,
    reviewer: str,
    now: datetime,
    seconds: float,
) -> None:
    connection.execute(
        """
        insert into baremo_grading.trial_reviews (task_key, outcome, correction, reviewer, reviewed_at, seconds)
        values (%s, %s, %s, %s, %s, %s)
        """,
        [task_key, outcome, correction and Jsonb(correction), reviewer, now, seconds],
    )
