"""Grades a backlog on Celery workers. Each is one more worker on the same queue, with the same budget."""

from collections.abc import Iterator
from datetime import timedelta

from dagster import (
    AssetMaterialization,
    Config,
    DefaultSensorStatus,
    Definitions,
    DynamicOut,
    DynamicOutput,
    InputContext,
    IOManager,
    OpExecutionContext,
    OutputContext,
    ResourceParam,
    RunConfig,
    RunRequest,
    RunsFilter,
    SensorEvaluationContext,
    SkipReason,
    job,
    op,
    sensor,
)
from dagster_celery import celery_executor
from pydantic import Field

from baremo.errors import Unavailable
from baremo.graders import GRADERS
from pipelines.assets.grades import reported, warn_of_stops
from pipelines.dead_runs import UNWATCHED
from pipelines.resources import Baremo
from pipelines.sensors import Answer, request
from resources import broker
from services import triggers
from services.engine.jobs import Tally
from services.shifts import Shift, grade_shift

_SHIFT = timedelta(minutes=5)
# Celery never learns that a worker was killed. The others take over its work at once, and this ends its run.
_LONGEST_RUN = _SHIFT + timedelta(minutes=3)
_ON_OUR_QUEUE = {"dagster-celery/queue": broker.QUEUE}


class Crew(Config):
    workers: int = Field(default=4, ge=1, description="How many workers to ask for.")


class NothingToStore(IOManager):
    """The steps share only Postgres, so the workers need no shared disk."""

    def handle_output(self, context: OutputContext, obj: object) -> None:
        pass

    def load_input(self, context: InputContext) -> None:
        pass


@op(out=DynamicOut(io_manager_key="baremo_nothing"), tags=_ON_OUR_QUEUE)
def baremo_call_workers(config: Crew) -> Iterator[DynamicOutput[None]]:
    for number in range(1, config.workers + 1):
        yield DynamicOutput(None, str(number))


@op(tags=_ON_OUR_QUEUE)
def baremo_grade_backlog(context: OpExecutionContext, baremo: ResourceParam[Baremo], call: object) -> None:
    tally = Tally()
    with baremo.session() as session:
        grade_shift(Shift(session, _SHIFT), list(GRADERS), tally, patience=1)
    warn_of_stops(context.log, tally)
    for key, metadata in reported(tally).items():
        context.log_event(AssetMaterialization(key, metadata=metadata))


@job(
    name="baremo_workers",
    executor_def=celery_executor.configured(
        {"broker": {"env": broker.URL_VARIABLE}, "backend": {"env": broker.URL_VARIABLE}}
    ),
    tags={"dagster/max_runtime": int(_LONGEST_RUN.total_seconds()), UNWATCHED: "true"},
)
def on_workers() -> None:
    """Grades what is due on several Celery workers at once."""
    baremo_call_workers().map(baremo_grade_backlog)


@sensor(job_name=on_workers.name, minimum_interval_seconds=5, default_status=DefaultSensorStatus.RUNNING)
def baremo_backlog(context: SensorEvaluationContext, baremo: ResourceParam[Baremo]) -> Answer:
    """Puts every idle worker to work when an agent has a backlog."""
    answer = request(context, baremo, triggers.backlog_needs_workers, "There is no backlog.", on_workers.name)
    if isinstance(answer, SkipReason):
        return answer
    since = baremo.clock.now() - _LONGEST_RUN
    recent = context.instance.get_runs(RunsFilter(job_name=on_workers.name, created_after=since), limit=1)
    if recent and not recent[0].is_finished:  # More would take the places of the other jobs' runs.
        return SkipReason("The workers are at it.")
    try:
        workers = broker.idle_workers()
    except Unavailable as error:
        return SkipReason(str(error))
    if not workers:
        return SkipReason("No worker is idle. `baremo worker` starts one.")
    return RunRequest(run_config=run_config(workers), tags=answer.tags)


def run_config(workers: int) -> RunConfig:
    quiet = {"console": {"config": {"log_level": "WARNING"}}}  # A worker's terminal need not repeat every event.
    return RunConfig({"baremo_call_workers": Crew(workers=workers)}, loggers=quiet)


def worker_definitions() -> Definitions:
    return Definitions(jobs=[on_workers], sensors=[baremo_backlog], resources={"baremo_nothing": NothingToStore()})
