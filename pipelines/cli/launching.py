"""Runs the Dagster job in this process, on the project's instance, so that the run shows in the UI."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from dagster import DagsterInstance, ExecuteInProcessResult

from baremo.calls import Json
from baremo.errors import Unavailable
from baremo.text import counted, usd
from baremo.work import REASONS
from pipelines.cli.ingesting import Inputs, show_load
from pipelines.cli.restarts import through_restarts
from pipelines.cli.terminal import Activity, complain, say
from pipelines.history import prune_runs
from pipelines.instance import instance_environment
from pipelines.observer import Observer
from pipelines.resources import Baremo
from services.data_checks import Finding
from services.engine.jobs import Tally
from services.loading import LoadReport
from services.notifying import Delivery
from services.sampling import Draw
from services.session import Session
from services.trials.running import TrialTally
from warehouse import dagster_storage
from warehouse.connection import Connection, is_lost


class Outcome(Observer):
    def __init__(self, activity: Activity) -> None:
        self.activity = activity
        self.tally = Tally()
        self.went_wrong = False
        self.has_loaded = False
        self.marts_built = False

    def working(self, activity: str, done: int | None = None, total: int | None = None) -> None:
        self.activity.show(activity, done, total)

    def loaded(self, report: LoadReport) -> None:
        show_load(report)
        self.has_loaded = True
        self.went_wrong |= report.went_wrong

    def grading(self, tally: Tally) -> None:
        tally.carry_on_from(self.tally)
        self.tally = tally

    def sampled(self, draws: list[Draw]) -> None:
        if sampled := sum(draw.sampled for draw in draws):
            days = len({draw.day for draw in draws})
            say(f"Quality sampled {counted(sampled, 'conversation')} from {counted(days, 'day')}.")

    def notified(self, delivery: Delivery) -> None:
        if delivery.sent:
            say(f"Sent {counted(delivery.sent, 'notification')}.")
        for error in delivery.errors:
            complain(f"A notification is delayed, and will be tried again. {error}")
            self.went_wrong = True

    def merged(self, faults: list[str]) -> None:
        for fault in faults:
            complain(f"Learnings were not all merged, and will be tried again. {fault}")
            self.went_wrong |= not fault.endswith(REASONS["no_budget"])

    def tried(self, tally: TrialTally) -> None:
        effort = f"{counted(tally.attempts, 'attempt')}, {usd(tally.cost_usd)} of known cost"
        say(f"This run finished {tally.finished:,} of {counted(tally.due, 'waiting task')}: {effort}.")
        for configuration, why in tally.stops.items():
            complain(f"{configuration} has tasks waiting, which the next run resumes. {why}")
            self.went_wrong = True

    def checked(self, findings: list[Finding]) -> None:
        for finding in findings:
            if not finding.passed:
                say(
                    f"The check {finding.check.name} did not hold. Expected: {finding.check.description}",
                    "yellow",
                )


def launch(session: Session, inputs: Inputs) -> Outcome:
    files: Json = {
        "files": [str(path.absolute()) for path in inputs.files],
        "workspace": inputs.workspace,
        "agent": inputs.agent,
        "format": inputs.format,
    }
    has_pipe = any(path.exists() and not path.is_file() for path in inputs.files)

    def before_repeat(outcome: Outcome) -> None:
        if outcome.has_loaded:
            files["files"] = []
        elif has_pipe:
            raise Unavailable("Postgres went away, and a pipe cannot be read twice. Run the command again.")

    return execute(session, "baremo_pipeline", {"baremo_transcripts": {"config": files}}, before_repeat)


def execute(
    session: Session, job_name: str, ops: Json, before_repeat: Callable[[Outcome], None] = lambda outcome: None
) -> Outcome:
    attempts = count()

    def attempt(session: Session) -> ExecuteInProcessResult:
        if next(attempts):
            before_repeat(outcome)
        return _run_job(session, job_name, ops, outcome)

    with Activity() as activity:
        outcome = Outcome(activity)
        result = through_restarts(session, attempt)
    for event in result.get_step_failure_events():
        error = event.step_failure_data.error
        message = (error.cause or error).message.partition(": ")[2].strip() if error else ""
        complain(f"The step {event.step_key} failed: {message}" if message else "Stopped. The next run carries on.")
    outcome.marts_built = result.success
    outcome.went_wrong |= outcome.tally.went_wrong or not result.success
    return outcome


def _run_job(session: Session, job_name: str, ops: Json, outcome: Outcome) -> ExecuteInProcessResult:
    outcome.working("Starting")
    from pipelines.factory import build_definitions

    job = build_definitions(Baremo(session.project.folder, session.clock, outcome)).resolve_job_def(job_name)
    with project_instance(session) as instance:
        _drop_events_once_lost(instance, session.connection)
        result = job.execute_in_process(
            {"ops": ops, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            instance,
            raise_on_error=False,
            tags={"baremo/cause": "command line"},
        )
        if is_lost(session.connection):
            raise Unavailable("Postgres went away during the run.")
        prune_runs(instance, session, keep=result.run_id, limit=20)  # There may be no daemon to do it.
    return result


def _drop_events_once_lost(instance: DagsterInstance, connection: Connection) -> None:
    """The job will be run again. Dagster would spend seconds on each event, and print each failure."""
    store = instance.handle_new_event

    def store_unless_lost(*arguments: Any, **options: Any) -> None:
        try:
            if not is_lost(connection):
                store(*arguments, **options)
        except Exception:
            if not is_lost(connection):
                raise

    instance.handle_new_event = store_unless_lost  # type: ignore[method-assign]


def _is_no_retry_notice(record: logging.LogRecord) -> bool:
    return not str(record.msg).startswith("Retrying failed database connection")


@contextmanager
def project_instance(session: Session) -> Iterator[DagsterInstance]:
    logging.getLogger().addFilter(_is_no_retry_notice)
    with dagster_storage.setting_up(session.connection):
        os.environ.update(instance_environment(session.project.folder))
        instance = DagsterInstance.get()
    with instance:
        # Otherwise each event opens connections of its own.
        instance.optimize_for_webserver(statement_timeout=0, pool_recycle=3600, max_overflow=10)
        yield instance
