"""Trials, the revisions of their cases, and their frozen configurations."""

from datetime import datetime

from psycopg.types.json import Jsonb

from baremo.masking import MASK
from baremo.trials.cases import CaseSet
from baremo.trials.folder import Trial
from baremo.trials.report import Entrant, Result
from warehouse import changes
from warehouse.connection import Connection, Row, column, rows, value


def write_trial(connection: Connection, trial: Trial) -> int:
    """Also locks the trial until the transaction ends."""
    query = """
        insert into baremo_grading.trials as old (name, workspace, description, is_real, authorisation, retention_days)
        values (%s, %s, %s, %s, %s, %s)
        on conflict (name) do update set workspace = excluded.workspace, description = excluded.description,
            is_real = excluded.is_real, authorisation = coalesce(excluded.authorisation, old.authorisation),
            retention_days = coalesce(excluded.retention_days, old.retention_days)
        returning trial_key
    """
    settings = trial.settings
    declared = [settings.description, trial.is_real, settings.authorisation, settings.retention_days]
    return int(value(connection, query, [trial.name, trial.workspace, *declared]))


def read_trials(connection: Connection) -> dict[str, Row]:
    return {row["name"]: row for row in rows(connection, "select * from baremo_grading.trials order by name")}


def note_change(connection: Connection, trial_key: int) -> None:
    changes.note(connection, "trial", [trial_key])


def read_revisions(connection: Connection, trial_key: int) -> list[Row]:
    query = """
        select case_key, case_id, case_set, request_digest, label_digest, label_reason, digest, is_real
        from baremo_grading.trial_cases where trial_key = %s order by case_key
    """
    return rows(connection, query, [trial_key])


def write_cases(connection: Connection, trial_key: int, kept: list[int], new: list[Row]) -> None:
    connection.execute(
        "update baremo_grading.trial_cases set is_current = not is_current "
        "where trial_key = %s and is_current <> (case_key in (select unnest(%s::bigint[])))",
        [trial_key, kept],
    )
    columns = "case_id, case_set, request_digest, label_digest, label_reason, digest, is_real, definition, created_at"
    connection.execute(
        f"""
        insert into baremo_grading.trial_cases (trial_key, is_current, {columns})
        select %s, true, {columns} from jsonb_populate_recordset(null::baremo_grading.trial_cases, %s)
        """,
        [trial_key, Jsonb(new)],
    )


def mark_as_real(connection: Connection, trial_key: int) -> None:
    """Requests that ran as synthetic before they were declared real come under its masking and retention too."""
    query = """
        with marked as (
            update baremo_grading.trial_cases set is_real = true
            where trial_key = %(key)s and not is_real and request_digest in (
                select request_digest from baremo_grading.trial_cases where trial_key = %(key)s and is_real
            )
            returning case_key
        )
        update baremo_grading.trial_attempts
        set output = case when output is not null then to_jsonb(%(mask)s::text) end,
            error = case when error is not null then %(mask)s end
        where task_key in (select task_key from baremo_grading.trial_tasks join marked using (case_key))
    """
    connection.execute(query, {"key": trial_key, "mask": MASK})


def case_counts(connection: Connection, trial_key: int) -> dict[CaseSet, int]:
    query = "select case_set, count(*) from baremo_grading.trial_cases where trial_key = %s and is_current group by 1"
    return dict(connection.execute(query, [trial_key]).fetchall())


def read_configurations(connection: Connection, trial_key: int) -> list[Row]:
    query = "select * from baremo_grading.trial_configurations where trial_key = %s order by position, 1"
    return rows(connection, query, [trial_key])


def write_configurations(connection: Connection, trial_key: int, current: list[Row]) -> None:
    connection.execute(
        "update baremo_grading.trial_configurations set is_current = false where trial_key = %s", [trial_key]
    )
    columns = "name, position, hash, draft_hash, contract_digest, contract, frozen"
    connection.execute(
        f"""
        insert into baremo_grading.trial_configurations (trial_key, is_current, {columns})
        select %s, true, {columns} from jsonb_populate_recordset(null::baremo_grading.trial_configurations, %s)
        on conflict (trial_key, hash)
        do update set name = excluded.name, position = excluded.position, is_current = true
        """,
        [trial_key, Jsonb(current)],
    )


def read_entrants(connection: Connection, trial_key: int) -> list[Entrant]:
    return [Entrant(*(row[name] for name in Entrant._fields)) for row in read_configurations(connection, trial_key)]


def read_results(connection: Connection, trial_key: int) -> list[Result]:
    query = "select * from baremo_grading.trial_results where trial_key = %s"
    return [Result.from_stored(row) for row in rows(connection, query, [trial_key])]


def erase_expired(connection: Connection, now: datetime) -> int:
    """Erase real requests, and all that repeats them, once their retention has passed. Outcomes stay."""
    query = """
        with erased as (
            update baremo_grading.trial_cases as cases set definition = null, label_reason = null
            from baremo_grading.trials
            where trials.trial_key = cases.trial_key and cases.is_real and definition is not null
                and (cases.trial_key, request_digest) in (
                    -- From when the request was first stored, so that relabelling does not extend it.
                    select trial_key, request_digest from baremo_grading.trial_cases
                    join baremo_grading.trials using (trial_key)
                    where created_at + make_interval(days => retention_days) <= %s
                )
            returning case_key
        ), tasks as (
            select task_key from baremo_grading.trial_tasks join erased using (case_key)
        ), records as (
            delete from baremo_grading.trial_destination where task_key in (table tasks)
        ), corrections as (
            update baremo_grading.trial_reviews set correction = null where task_key in (table tasks)
        )
        table erased
    """
    return len(column(connection, query, [now]))
