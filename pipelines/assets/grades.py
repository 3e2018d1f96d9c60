from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta
from logging import Logger
from typing import Any

from dagster import (
    AssetExecutionContext,
    AssetKey,
    AssetSpec,
    Config,
    MaterializeResult,
    MetadataValue,
    ResourceParam,
    multi_asset,
)
from pydantic import Field

from pipelines.assets.sampling import QUALITY_DRAWS
from pipelines.assets.transcripts import MESSAGES
from pipelines.resources import Baremo
from services.engine.jobs import Tally
from services.shifts import Shift, grade_round, grade_shift
from warehouse import duty
from warehouse.duty import Duty
from warehouse.queue import count_due

WORK = AssetKey(["baremo_grading", "work"])
JUDGE_CALLS = AssetKey(["baremo_grading", "judge_calls"])
GRADES = {
    "evaluation": AssetKey(["baremo_grading", "evaluations"]),
    "objectives": AssetKey(["baremo_grading", "objective_scores"]),
    "sentiment": AssetKey(["baremo_grading", "sentiment_scores"]),
    "quality": AssetKey(["baremo_grading", "quality_samples"]),
}

_DESCRIPTIONS = {
    GRADES["evaluation"]: "One row per evaluation of an ended conversation on your own criteria.",
    GRADES["objectives"]: "One row per grade of an agent's objectives in a conversation.",
    GRADES["sentiment"]: "One row per rating of a conversation's visitor messages, and per live check of one.",
    GRADES["quality"]: "One row per quality audit of a sampled conversation and day.",
    WORK: "One row per conversation, agent and grader: its status, the reason for it, and when it is due.",
    JUDGE_CALLS: "The ledger: one row per call to a model, failed ones too, with its tokens and cost.",
}


# The tag of a run that has started up and taken its shift.
ON_DUTY = "baremo/on_duty"


class Staying(Config):
    seconds: int | None = Field(
        default=None, description="Stay this long for work that keeps coming, unless another run already does."
    )


# One step for all graders, since they share the judge's rate limit and the budget.
@multi_asset(
    name="baremo_grades",
    group_name="baremo_grading",
    can_subset=True,
    specs=[
        AssetSpec(
            key,
            deps=[QUALITY_DRAWS if key == GRADES["quality"] else MESSAGES],
            description=description,
            kinds={"python", "postgres"},
            skippable=True,
        )
        for key, description in _DESCRIPTIONS.items()
    ],
)
def grades(
    context: AssetExecutionContext, config: Staying, baremo: ResourceParam[Baremo]
) -> Iterator[MaterializeResult[None]]:
    selected = context.selected_asset_keys
    graders = [name for name, key in GRADES.items() if key in selected] or list(GRADES)
    graders += ["frustration"] if "sentiment" in graders else []
    tally, observer = Tally(), baremo.observer
    observer.grading(tally)
    with baremo.session() as session, ExitStack() as on_duty:
        is_ours = on_duty.enter_context(duty.taking(session.connection, Duty.GRADING))
        if not config.seconds:
            due = count_due(session.connection, session.clock.now(), graders)
            grade_round(
                session, graders, tally, lambda _: observer.working("Grading", tally.handled, due), observer.notified
            )
        elif is_ours:
            context.instance.add_run_tags(context.run.run_id, {ON_DUTY: "grading"})
            # The next run takes over when the shift ends, so that a call which hangs holds up no other work.
            grade_shift(Shift(session, timedelta(seconds=config.seconds), on_duty.close), graders, tally)
    warn_of_stops(context.log, tally)
    for key, metadata in reported(tally).items():
        if key in selected:
            yield MaterializeResult(asset_key=key, metadata=metadata)


def reported(tally: Tally) -> dict[AssetKey, dict[str, Any]]:
    graded = {key: {"graded": tally.graded[name]} for name, key in GRADES.items()}
    return graded | {WORK: _work_metadata(tally), JUDGE_CALLS: _call_metadata(tally)}


def warn_of_stops(log: Logger, tally: Tally) -> None:
    for lane, stop in tally.stops.items():
        # A provider's error may repeat the prompt, and erasure does not reach Dagster's log.
        log.warning(f"{'/'.join(lane)} is waiting: {stop.reason}. `baremo status` says more.")
    for error in tally.batch_errors:
        log.warning(f"A batch is held up: {error}")


def _work_metadata(tally: Tally) -> dict[str, Any]:
    rows = [f"| {status} | {reason} | {count} |" for (status, reason), count in sorted(tally.ungraded.items())]
    table = "\n".join(["| status | reason | count |", "|---|---|---|", *rows]) if rows else "None."
    return {
        "graded": tally.graded.total(),
        "reused": tally.reused,
        "failed": sum(count for (status, _), count in tally.ungraded.items() if status == "failed"),
        "not_graded": MetadataValue.md(table),
    }


def _call_metadata(tally: Tally) -> dict[str, Any]:
    return {
        "calls": tally.calls,
        "calls_sent_in_batches": tally.batched,
        "input_tokens": tally.input_tokens,
        "output_tokens": tally.output_tokens,
        "cost_usd": round(float(tally.cost_usd), 6),
    }
