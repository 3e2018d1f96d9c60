"""Runs a trial's unfinished tasks. Each attempt is committed as it ends, so a stopped run repeats none."""

import asyncio
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from baremo.calls import Outcome, Reply
from baremo.errors import UserError
from baremo.trials.attempts import Attempt, Status, next_delivery, traced
from baremo.trials.cases import CASE_SETS, Case
from baremo.trials.comparison import assess
from baremo.trials.configuration import Frozen
from baremo.trials.folder import Trial
from resources.automations import Automation
from resources.automations.function import Function
from resources.judges.judge import LONGEST_PAUSE, MAX_SETBACKS, pause_after
from services.session import Session
from services.trials.prompted import Prompted, model_profile
from services.trials.registering import freeze, register
from warehouse import trial_tasks, trials
from warehouse.connection import Lock, Row, holding
from warehouse.queue import enlisted, free_dead_workers

# This many tasks in a row that cannot reach the automation say more about it than about their cases.
_MAX_STALLED = 3


@dataclass
class TrialTally:
    due: int = 0
    finished: int = 0
    attempts: int = 0
    cost_usd: float = 0
    stops: dict[str, str] = field(default_factory=dict)  # Why each configuration has tasks left waiting.


def prepare(session: Session, trial: Trial, only: Collection[str] = ()) -> tuple[int, dict[str, Frozen]]:
    """Register the trial, and check that the chosen configurations can be called. Raises UserError if not."""
    frozen, digests = freeze(trial), {}
    if unknown := set(only) - frozen.keys():
        raise UserError(f"There is no configuration {min(unknown)}. This trial has: {', '.join(frozen)}.")
    chosen = {name: each for name, each in frozen.items() if name in only or not only}
    for name, each in chosen.items():
        try:
            _automation(session, 0, trial, each)
        except UserError as error:
            raise UserError(f"{name}: {error}\n`--configuration NAME` runs only those that you name.") from None
        if each.settings.model and each.settings.model.provider == "ollama":
            from resources.judges.ollama import model_digest

            digests[name] = asyncio.run(model_digest(model_profile(each.settings)))
    return register(session, trial, frozen, digests), chosen


def run_trial(
    session: Session,
    trial: Trial,
    only: Collection[str] = (),
    case_sets: Collection[str] = CASE_SETS,
    on_progress: Callable[[TrialTally], None] = lambda tally: None,
) -> TrialTally:
    connection, tally = session.connection, TrialTally()
    trial_key, chosen = prepare(session, trial, only)
    # A second run of this trial waits here, and then finds what is left.
    with holding(connection, Lock.TRIAL, trial_key), enlisted(connection) as worker:
        free_dead_workers(connection)
        keys = {e.name: e.configuration_key for e in trials.read_entrants(connection, trial_key) if e.is_current}
        waiting = {name: trial_tasks.open_tasks(connection, keys[name], case_sets) for name in chosen}
        tally.due = sum(map(len, waiting.values()))
        trials.note_change(connection, trial_key)  # Now too, in case this run is killed.
        for name, tasks in waiting.items():
            automation = _automation(session, worker, trial, chosen[name])
            asyncio.run(_Run(session, trial, chosen[name], automation, tally, on_progress).all(tasks))
        trials.note_change(connection, trial_key)
    return tally


def _automation(session: Session, worker: int, trial: Trial, frozen: Frozen) -> Automation:
    if frozen.settings.model:
        return Prompted(session, worker, trial, frozen)
    if frozen.settings.python:
        return Function(frozen, trial.folder)
    from resources.automations.endpoint import Endpoint

    return Endpoint(frozen.settings)


@dataclass
class _Run:
    """Of one configuration. No transaction spans an `await`, so its tasks can share a connection."""

    session: Session
    trial: Trial
    frozen: Frozen
    automation: Automation
    tally: TrialTally
    on_progress: Callable[[TrialTally], None]
    stalled: int = 0
    is_stopped: bool = False

    async def all(self, tasks: list[Row]) -> None:
        async def take(queue: Iterator[Row]) -> None:
            for task in queue:
                if self.is_stopped:
                    return
                await self._task(task)

        shared = iter(tasks)
        try:
            await asyncio.gather(*(take(shared) for _ in range(self.automation.concurrency)))
        finally:
            await self.automation.close()

    async def _task(self, task: Row) -> None:
        if task["definition"] is None:
            return self._leave("Some real requests are past their retention. Remove them from the case files.")
        case, history, setbacks = Case.model_validate(task["definition"]), task["history"], 0
        while not self.is_stopped:
            attempt = await self._attempt(task["task_key"], case, history)
            if attempt is None:
                return self._leave("The budget is spent. Raise it in baremo.yaml, or wait until it renews.", stop=True)
            if self._next_delivery(case, history) is None:
                self.stalled = 0
                self.tally.finished += 1
                return self.on_progress(self.tally)
            setbacks += attempt.status is Status.UNREACHABLE
            if attempt.status is Status.BLOCKED or setbacks >= MAX_SETBACKS:
                self.stalled += 1
                stop = attempt.status is Status.BLOCKED or self.stalled >= _MAX_STALLED
                return self._leave(attempt.error or attempt.status, stop)
            if attempt.status is Status.UNREACHABLE or attempt.retry_after is not None:
                pause = pause_after(max(setbacks, 1), Reply(Outcome.UNAVAILABLE, retry_after=attempt.retry_after))
                await self.session.clock.sleep(min(pause, LONGEST_PAUSE))
        return None

    async def _attempt(self, task_key: int, case: Case, history: list[tuple[int, str]]) -> Attempt | None:
        connection, clock, settings = self.session.connection, self.session.clock, self.frozen.settings
        number, delivery = len(history) + 1, self._next_delivery(case, history)
        assert delivery
        existing = trial_tasks.read_destination(connection, task_key) if history else []
        trial_tasks.begin_attempt(connection, task_key, number, delivery, clock.now())
        attempt: Attempt | None = Attempt(Status.TOO_LONG, error="The request is over `input_limit`.", cost_usd=0)
        if len(case.request) <= settings.input_limit:
            request = {"request_id": case.request_id, "text": case.request, "existing": existing}
            attempt = await self.automation.attempt(request)
        if attempt is None:
            trial_tasks.drop_attempt(connection, task_key, number)
            return None
        history.append((delivery, attempt.status))
        with connection.transaction():
            trace = traced(attempt, self.frozen.contract, self.trial.is_real)
            trial_tasks.end_attempt(connection, task_key, number, trace, clock.now())
            trial_tasks.write_records(connection, task_key, attempt.records, settings.write == "upsert")
            if self._next_delivery(case, history) is None:
                destination = trial_tasks.read_destination(connection, task_key)
                assessment = assess(destination, case, self.frozen.contract, attempt.status is Status.TOO_LONG)
                trial_tasks.finish(connection, task_key, assessment)
        self.tally.attempts += 1
        self.tally.cost_usd += attempt.cost_usd or 0
        return attempt

    def _next_delivery(self, case: Case, history: list[tuple[int, str]]) -> int | None:
        return next_delivery(history, case.deliveries, self.frozen.settings.retries)

    def _leave(self, why: str, stop: bool = False) -> None:
        self.tally.stops.setdefault(self.frozen.name, why)
        self.is_stopped |= stop
