"""Estimates the calls and cost of the work that is due, from the prompts it would really send."""

from dataclasses import dataclass

from baremo.batching import is_batched
from baremo.graders import REPORTED
from baremo.planning import plan_work
from baremo.project import BATCH_PROVIDERS
from baremo.work import Priority
from resources.judges.profile import profile_of
from services.engine import recording
from services.session import Session
from warehouse import transcripts, work

SAMPLE = 300


@dataclass
class Estimate:
    workspace: str
    grader: str
    to_grade: float = 0
    already_graded: float = 0  # Under the same rubric and model, so free.
    calls: float = 0
    live_usd: float = 0
    batch_usd: float | None = 0  # None where some of it cannot go in a batch.
    cost_usd: float = 0  # As it would be sent.
    batched_calls: float = 0
    history_usd: float = 0  # The part of the cost that one day's budget caps.


def estimate_due(session: Session) -> list[Estimate]:
    connection, catalog, now = session.connection, session.catalog(), session.clock.now()
    estimates: dict[tuple[str, str], Estimate] = {}
    for total, sample in work.sample_due(connection, now, SAMPLE):
        if not sample:
            continue
        first, weight = sample[0], total / len(sample)
        profile = profile_of(session.project.settings.judge_for(first.workspace, first.agent), need_key=False)
        estimate = estimates.setdefault((first.workspace, first.grader), Estimate(first.workspace, first.grader))
        keys = {item.conversation_key for item in sample}
        conversations = transcripts.read_conversations(connection, keys)
        earlier = recording.earlier_grades(connection, sample)
        for item in sample:
            conversation = conversations[item.conversation_key]
            if plan_work(item, conversation, catalog, now).due_at != now:
                continue
            judging = recording.start_judging(item, conversation, catalog, profile.limits, earlier[item.id])
            if recording.reusable(earlier[item.id], judging, now):
                estimate.already_graded += weight
                continue
            usages = judging.expected_usage()
            live, batch = (weight * sum(map(price.cost, usages)) for price in (profile.price, profile.batch_price))
            goes_in_batch = is_batched(item, profile.settings)
            cost = batch if goes_in_batch else live
            can_batch = profile.settings.provider in BATCH_PROVIDERS and item.grader in REPORTED
            estimate.live_usd += live
            estimate.batch_usd = estimate.batch_usd + batch if can_batch and estimate.batch_usd is not None else None
            estimate.batched_calls += weight * len(usages) * goes_in_batch
            estimate.to_grade += weight
            estimate.calls += weight * len(usages)
            estimate.cost_usd += cost
            estimate.history_usd += cost if item.priority == Priority.HISTORY else 0
    return [estimate for estimate in estimates.values() if estimate.to_grade or estimate.already_graded]
