"""`run`, `backfill` and `retry`: each readies some work, and then runs the pipeline."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from baremo.graders import GRADERS
from baremo.project_folder import read_project
from baremo.text import counted
from pipelines.cli import drafts, summary
from pipelines.cli.ingesting import Inputs, load_all, show_load
from pipelines.cli.restarts import through_restarts
from pipelines.cli.terminal import confirm, say, table, usd
from resources import expectations
from services import publishing, regrading, sampling
from services.checking import judges_of, require_batch_apis
from services.data_checks import FEWEST_RESULTS
from services.estimating import estimate_due
from services.inbox import load_inbox
from services.reporting import find_conversation
from services.session import Session, open_session
from warehouse.queue import count_due
from warehouse.work import Selection as Selection


def run(
    folder: Path,
    inputs: Inputs,
    regrade: bool = False,
    dry_run: bool = False,
    yes: bool = False,
    hint: bool = True,
) -> int:
    settings = read_project(folder).settings
    inputs.check(settings)
    judges_of(settings, need_key=not dry_run)
    with open_session(folder) as session:

        def publish_and_backfill() -> list[publishing.Published]:
            published = publishing.publish(session)
            regrading.request_backfill(session, Selection())
            return published

        if not (dry_run or regrade):
            return max(through_restarts(session, drafts.publish_new_agents), run_pipeline(session, inputs, hint))
        # The estimate, and the backfill, must cover these files too.
        with session.connection.transaction(force_rollback=True) if dry_run else nullcontext():
            reports = load_all(session, inputs)
            for report in load_inbox(session):
                show_load(report)
                reports.append(report)
            prepare = publish_and_backfill if regrade else partial(publishing.publish_new_agents, session)
            agreed = agree(session, prepare, dry_run, yes)
        code = int(any(report.went_wrong for report in reports))
        if not agreed:
            return code
        drafts.announce(publish_and_backfill())
        return max(code, run_pipeline(session, Inputs(), hint))


def backfill(
    folder: Path, selection: Selection, sample: int | None, dry_run: bool, yes: bool, use_batch: bool | None = None
) -> int:
    settings = read_project(folder).settings
    judges_of(settings, need_key=not dry_run)
    if use_batch and not dry_run:
        require_batch_apis(settings, selection.workspace, selection.agent)
    with open_session(folder) as session:

        def rehearse() -> None:
            publishing.publish_new_agents(session)
            regrading.request_backfill(session, selection, sample, use_batch)

        if selection.conversation_id:
            find_conversation(session, selection.conversation_id, selection.workspace)
        if not agree(session, rehearse, dry_run, yes):
            return 0
        code = drafts.publish_new_agents(session)
        regrading.request_backfill(session, selection, sample, use_batch)
        return max(code, run_pipeline(session, Inputs()))


def retry(folder: Path, selection: Selection) -> int:
    judges_of(read_project(folder).settings)
    with open_session(folder) as session:
        count = regrading.retry(session, selection)
        say(f"Trying {counted(count, 'failed grade')} again." if count else "No failed work matches.")
        return run_pipeline(session, Inputs()) if count else 0


def agree(session: Session, queue_work: Callable[[], object], dry_run: bool, yes: bool) -> bool:
    """Rehearse queueing the work, show what it would cost, and say whether to go ahead."""
    with session.connection.transaction(force_rollback=True):
        regrading.try_judges_again(session)
        queue_work()
        sampling.draw_nights(session)
        estimates = estimate_due(session)
    calls, cost = sum(e.calls for e in estimates), sum(e.cost_usd for e in estimates)
    if estimates:
        rows = [
            (
                e.workspace,
                e.grader,
                f"{e.to_grade:,.0f}",
                f"{e.already_graded:,.0f}",
                f"{e.calls:,.0f}",
                usd(e.live_usd),
                "none" if e.batch_usd is None else usd(e.batch_usd),
            )
            for e in estimates
        ]
        table(("workspace", "grader", "to grade", "already graded", "calls", "live", "in batch"), rows)
    batched = round(sum(e.batched_calls for e in estimates))
    in_batches = f" ({batched:,} in batches)" if batched else ""
    say(f"Estimate: {counted(round(calls), 'call')}{in_batches}, about {usd(cost)}.")
    for name, workspace in session.project.settings.workspaces.items():
        own, daily = [e for e in estimates if e.workspace == name], workspace.budget.daily_usd
        if sum(e.history_usd for e in own) > daily:
            say(f"History in {name} is graded as far as {usd(daily)} goes. The rest will need `baremo backfill`.")
        elif sum(e.cost_usd for e in own) > daily:
            say(f"That is more than the {usd(daily)} a day that {name} allows, so it will take more than one day.")
    if dry_run:
        say("This was a dry run: nothing was stored and no judge was called.")
        return False
    return yes or not calls or confirm("Go ahead?")


def run_pipeline(session: Session, inputs: Inputs, hint: bool = True) -> int:
    through_restarts(session, partial(_get_ready, inputs=inputs))
    from pipelines.cli.launching import launch

    outcome = launch(session, inputs)
    through_restarts(session, lambda session: summary.show(session, outcome.tally, outcome.marts_built, hint))
    return int(outcome.went_wrong)


def _get_ready(session: Session, inputs: Inputs) -> None:
    regrading.try_judges_again(session)
    if inputs.files or count_due(session.connection, session.clock.now(), list(GRADERS)) >= FEWEST_RESULTS:
        expectations.warm_up()
