"""Tries another rubric or judge beside the published one. Calls are budgeted, and no current grade changes."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import msgspec

from baremo.calls import Reply, Request
from baremo.errors import Unavailable, UserError
from baremo.graders import GRADERS, REPORTED
from baremo.graders.base import Skip
from baremo.judge_choice import JudgeChoice
from baremo.judging import Judging
from baremo.labels import LABELLED, as_read, items_of
from baremo.planning import case_for, new_work
from baremo.transcript import Conversation
from baremo.versions import Catalog, Version
from resources.judges.judge import Judge
from resources.judges.profile import Profile, profile_of
from services.asking import see_through
from services.engine.files import read_files
from services.labelling import chosen_graders
from services.metering import ask_within_budget
from services.publishing import resolve_drafts
from services.session import Session
from warehouse import comparisons, transcripts
from warehouse.comparisons import Paid
from warehouse.queue import Lane, enlisted

SAMPLE = 50
PURPOSE = "compare"  # Its name in the ledger.
# One conversation that the provider rejects says nothing of the others. This many in a row do.
FAULTS_IN_A_ROW = 5


class Proposal(NamedTuple):
    judge: JudgeChoice = JudgeChoice()
    with_draft: bool = False  # Implied where the judge stays as it is.
    grader: str | None = None
    sample: int | None = None  # Instead of the labelled conversations.


@dataclass
class Entry:
    """One conversation on one side."""

    judging: Judging
    profile: Profile
    paid: Paid | None = None
    fault: str | None = None


@dataclass
class Comparison:
    lane: Lane
    grader: str
    published: Version
    is_draft: bool
    is_labelled: bool
    pairs: list[tuple[Entry, Entry]] = field(default_factory=list)  # The published side, and the candidate.


class OutOfBudget(Exception):
    pass


def plan(session: Session, lanes: list[Lane], proposal: Proposal, need_key: bool = True) -> list[Comparison]:
    """One for each agent and grader that the proposal would change, with what is already paid for filled in."""
    catalog, settings = session.catalog(), session.project.settings
    graders, new_judge = chosen_graders(proposal.grader, REPORTED), any(proposal.judge)
    use_draft = proposal.with_draft or not new_judge
    drafts = resolve_drafts(session.project, session.clock.now(), list(lanes)) if use_draft else {}
    planned = []
    for lane in lanes:
        versions, judge = catalog.versions[lane], settings.judge_for(*lane)
        ours = profile_of(judge, need_key)
        theirs = profile_of(proposal.judge.applied_to(judge), need_key)
        draft = replace(drafts[lane], number=len(versions) + 1) if lane in drafts else None
        drafted = replace(catalog, versions={lane: [*versions, draft]}) if draft else catalog
        for name in graders:
            grader, candidate = GRADERS[name], draft or versions[-1]
            is_draft = grader.rubric_digest(candidate) != grader.rubric_digest(versions[-1])
            regroups = name in ("evaluation", "objectives") and (
                theirs.limits.criteria_per_call != ours.limits.criteria_per_call
            )
            if (is_draft or regroups or theirs.limits.model != ours.limits.model) and all(
                map(grader.is_on, (versions[-1], candidate))
            ):
                comparison = Comparison(lane, name, versions[-1], is_draft, is_labelled=False)
                _choose(session, comparison, proposal.sample, (catalog, ours), (drafted, theirs))
                planned.append(comparison)
    if not planned:
        raise UserError(
            "There is nothing to compare: the candidate would be graded as the published version is. Edit a criterion, "
            "an objective or the instructions, or give another --judge or --criteria-per-call."
        )
    return planned


def unpaid(planned: list[Comparison]) -> Iterator[Entry]:
    """Pair by pair, so that a budget which runs out leaves few pairs half done."""
    return (entry for each in planned for pair in each.pairs for entry in pair if entry.paid is None)


def estimate(planned: list[Comparison]) -> tuple[int, float]:
    """Calls and USD."""
    costs = [entry.profile.price.cost(usage) for entry in unpaid(planned) for usage in entry.judging.expected_usage()]
    return len(costs), sum(costs)


def run(session: Session, planned: list[Comparison], on_done: Callable[[], None] = lambda: None) -> float:
    """Grades the unpaid entries, or gives each its fault. Returns what it cost."""
    with enlisted(session.connection) as worker:
        return asyncio.run(_grade_all(session, worker, list(unpaid(planned)), on_done))


def _choose(session: Session, comparison: Comparison, sample: int | None, *sides: tuple[Catalog, Profile]) -> None:
    connection, lane, grader = session.connection, comparison.lane, comparison.grader
    chosen = []
    if sample is None and grader in LABELLED:
        revisions = [item.revision for item in items_of(comparison.published, grader)]
        chosen = comparisons.labelled(connection, lane, grader, revisions)
    comparison.is_labelled = bool(chosen)
    chosen = chosen or comparisons.sampled(connection, lane, grader, sample or SAMPLE)
    conversations = transcripts.read_conversations(connection, [row["conversation_key"] for row in chosen])
    grouping = sides[0][1].limits.criteria_per_call
    for row in chosen:
        whole = conversations[row["conversation_key"]]
        conversation = as_read(whole, row["read_up_to"] or whole.last_message_at)
        ours, theirs = (_entry(conversation, lane, grader, *side) for side in sides)
        if ours and theirs:
            if unread := [entry for entry in (ours, theirs) if entry.judging.brief.unread_files]:
                uploads = asyncio.run(read_files(session.project, conversation, session.clock.now()))
                for entry in unread:
                    entry.judging = Judging(replace(entry.judging.case, uploads=uploads), entry.profile.limits)
            for entry in (ours, theirs):
                judging = entry.judging
                as_today = bool(judging.brief.items_per_call) or judging.limits.criteria_per_call == grouping
                entry.paid = comparisons.find(connection, judging, among_grades=as_today)
            comparison.pairs.append((ours, theirs))


def _entry(conversation: Conversation, lane: Lane, grader: str, catalog: Catalog, profile: Profile) -> Entry | None:
    """As a backfill under the catalog's newest version would grade it. None if that would skip it."""
    day = conversation.last_message_at.astimezone(catalog.zones[lane.workspace]).date()
    work = new_work(conversation, grader, lane.agent, day.isoformat() if grader == "quality" else "")
    work = msgspec.structs.replace(work, is_backfill=True, backfill_version=catalog.versions[lane][-1].number)
    case = case_for(work, conversation, catalog)
    return None if isinstance(GRADERS[grader].plan(case), Skip) else Entry(Judging(case, profile.limits), profile)


async def _grade_all(session: Session, worker: int, entries: list[Entry], on_done: Callable[[], None]) -> float:
    judges = {entry.profile.settings: Judge(entry.profile) for entry in entries}
    faults: dict[Lane, list[str]] = {}  # Those since each agent's last success.
    spent, waiting = 0.0, iter(entries)

    async def grade(entry: Entry, lane: Lane) -> None:
        judging, cost = entry.judging, 0.0

        async def ask(request: Request) -> Reply:
            nonlocal cost, spent
            judge, key = judges[entry.profile.settings], judging.case.conversation.key
            asked = await ask_within_budget(session, worker, lane, PURPOSE, judge, request, key)
            if asked is None:
                raise OutOfBudget("The budget is spent. Raise it, or run this again tomorrow: what is done is kept.")
            cost, spent = cost + (asked[1].cost_usd or 0), spent + (asked[1].cost_usd or 0)
            return asked[0]

        await see_through(judging, ask, session.clock)
        if judging.failure:
            entry.fault = f"The judge gave no usable answer. {judging.failure.detail}"
        else:
            entry.paid = Paid(judging.result().details, cost)
            comparisons.keep(session.connection, judging, entry.paid, session.clock.now())

    async def take_turns() -> None:
        for entry in waiting:
            lane = Lane(entry.judging.case.work.workspace, entry.judging.case.work.agent)
            if len(recent := faults.setdefault(lane, [])) >= FAULTS_IN_A_ROW:
                entry.fault = recent[-1]
                continue
            try:
                await grade(entry, lane)
                recent.clear()
            except (Unavailable, OutOfBudget) as error:
                entry.fault = str(error)
                recent.append(entry.fault)
            on_done()

    try:
        at_once = min((judge.profile.concurrency for judge in judges.values()), default=0)
        await asyncio.gather(*(take_turns() for _ in range(at_once)))
    finally:
        for judge in judges.values():
            await judge.close()
    return spent
