from collections.abc import Iterator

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

from baremo.errors import UserError
from baremo.trials.cases import CASE_SETS
from baremo.trials.folder import read_trial
from baremo.trials.wording import markdown
from pipelines.resources import Baremo
from services.trials.results import trial_report
from services.trials.running import run_trial

ATTEMPTS = AssetKey(["baremo_grading", "trial_attempts"])
RESULTS = AssetKey(["baremo_grading", "trial_results"])
_KINDS = {"python", "postgres"}


class TrialRun(Config):
    trial: str | None = Field(default=None, description="Its folder's name. Needed where there are several.")
    configurations: list[str] = Field(default=[], description="Only these. All by default.")
    case_set: str | None = Field(default=None, description="Only development, or only evaluation.")


@multi_asset(
    name="baremo_trials",
    group_name="baremo_trials",
    specs=[
        AssetSpec(ATTEMPTS, description="One row per attempt at a trial's task, failed ones too.", kinds=_KINDS),
        AssetSpec(
            RESULTS, deps=[ATTEMPTS], description="One row per case, configuration and repetition.", kinds=_KINDS
        ),
    ],
)
def trials(
    context: AssetExecutionContext, config: TrialRun, baremo: ResourceParam[Baremo]
) -> Iterator[MaterializeResult[None]]:
    with baremo.session() as session:
        try:
            trial = read_trial(session.project, config.trial)
            tally = run_trial(
                session,
                trial,
                config.configurations,
                [config.case_set] if config.case_set else CASE_SETS,
                lambda so_far: baremo.observer.working("Running tasks", so_far.finished, so_far.due),
            )
        except UserError as error:
            if config.trial:
                raise
            # "Materialize all" names no trial. Having none that can run must not keep the marts from building.
            context.log.warning(str(error))
            yield from (
                MaterializeResult(asset_key=key, metadata={"not_run": str(error)}) for key in (ATTEMPTS, RESULTS)
            )
            return
        report = MetadataValue.md(markdown(trial_report(session, trial.name)))
    baremo.observer.tried(tally)
    yield MaterializeResult(
        asset_key=ATTEMPTS, metadata={"attempts": tally.attempts, "cost_usd": float(tally.cost_usd)}
    )
    counts = {"finished": tally.finished, "waiting": tally.due - tally.finished}
    yield MaterializeResult(asset_key=RESULTS, metadata={**counts, "report": report})
