"""Asks for work again: retries of what failed, and backfills under the current version."""

from dataclasses import replace

from baremo.errors import UserError
from baremo.graders import GRADERS, REPORTED
from baremo.project import BATCH_PROVIDERS
from baremo.versions import Catalog
from services import sampling
from services.session import Session
from warehouse import batches, loads, outbox, work
from warehouse.connection import Lock, lock_until_commit
from warehouse.work import Selection


def retry(session: Session, selection: Selection) -> int:
    with session.connection.transaction():
        lock_until_commit(session.connection, Lock.CATALOG)
        _agents(session.catalog(), selection)
        return work.retry_failed(session.connection, selection, session.clock.now())


def try_judges_again(session: Session) -> None:
    """Someone who starts a run has likely mended the trouble, and should not wait out its pause."""
    work.wake_after_trouble(session.connection, session.clock.now())
    batches.check_all(session.connection, session.clock.now())
    outbox.make_all_due(session.connection, session.clock.now())


def request_backfill(
    session: Session, selection: Selection, sample: int | None = None, use_batch: bool | None = None
) -> int:
    """Queue past conversations for every selected grader that is on. Returns how much was queued."""
    connection = session.connection
    with connection.transaction():
        lock_until_commit(connection, Lock.CATALOG)
        catalog = session.catalog()
        versions = {
            replace(selection, workspace=workspace, agent=agent, grader=name): version.number
            for workspace, agent in _agents(catalog, selection)
            for name in REPORTED
            if selection.grader in (None, name)
            and (version := catalog.current(workspace, agent))
            and GRADERS[name].is_on(version)
        }
        for each in versions:
            judge = catalog.settings.judge_for(str(each.workspace), str(each.agent))
            if use_batch and judge and judge.provider not in BATCH_PROVIDERS:
                raise UserError(
                    f"The judge of {each.workspace}/{each.agent} is {judge.provider}, which has no batch API. "
                    "Leave out --batch, or choose another agent with --agent."
                )
            if each.grader == "quality" and not selection.conversation_id and sample is None:
                sampling.draw_past_days(session, each, even_if_not_daily=selection.grader == "quality")
        keys = work.backfill_candidates(connection, list(versions), sample)
        now = session.clock.now()
        queued = sum(
            work.request_backfill(connection, each, keys, version, now, use_batch) for each, version in versions.items()
        )
        loads.refresh_statistics(connection, queued)
    return queued


def _agents(catalog: Catalog, selection: Selection) -> list[tuple[str, str]]:
    if selection.grader not in (None, *GRADERS):
        raise UserError(f"There is no grader {selection.grader!r}. Use one of: {', '.join(REPORTED)}.")
    return catalog.matching(selection.workspace, selection.agent)
