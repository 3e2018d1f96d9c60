"""Decides what to do when a call does not get through: is the trouble this job's, or the judge's?"""

from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from baremo.calls import BLOCKING, PASSING, Outcome, Reply
from baremo.work import Status
from resources.judges.judge import LONGEST_PAUSE, MAX_SETBACKS, Judge, pause_after
from services.engine.jobs import Job, Stop

RETRY_AFTER_OUTAGE = timedelta(minutes=1)
RETRY_AFTER_BLOCK = timedelta(minutes=5)
LONGEST_WAIT = timedelta(minutes=30)
MAX_ROUNDS = 5
# It takes at least this many jobs in a row to conclude that the judge is down for everyone.
FEWEST_FOR_OUTAGE = 5


class Verdict(NamedTuple):
    status: Status
    stop: Stop
    due_at: datetime | None = None
    stops_lane: bool = False


class Troubles:
    def __init__(self) -> None:
        # Jobs given up on, by judge and its count of successes, so that each success starts a new count.
        self._given_up: Counter[tuple[Judge, int]] = Counter()

    def weigh(self, job: Job, reply: Reply, now: datetime) -> Verdict | None:
        """None means try again after `job.pause`. Trouble uses up none of the attempts that answers get."""
        judge, outcome = job.judge, reply.outcome
        if outcome is Outcome.REJECTED and judge.successes:
            return give_up(job, reply, True, now)
        others_succeed = job.setbacks > 0 and judge.successes > job.successes_before
        if not job.setbacks or (others_succeed and outcome is Outcome.RATE_LIMITED):
            job.setbacks, job.successes_before, others_succeed = 0, judge.successes, False
        job.setbacks += 1
        job.pause = pause_after(job.setbacks, reply)
        # Work that was put back before may be at fault itself, and must not keep newer work from its turn.
        is_suspect = job.work.setbacks > 0
        is_awaited = job.work.grader == "frustration"  # An agent may be holding its reply for this.
        tries = 2 if outcome in BLOCKING or is_awaited else 3 if is_suspect and not others_succeed else MAX_SETBACKS
        if job.setbacks < tries and job.pause <= LONGEST_PAUSE:
            return None

        verdict = give_up(job, reply, others_succeed, now)
        if verdict.status == "failed":
            return verdict
        self._given_up[judge, judge.successes] += not others_succeed and not is_suspect
        is_outage = self._given_up[judge, judge.successes] >= max(judge.profile.concurrency, FEWEST_FOR_OUTAGE)
        return verdict._replace(stops_lane=is_outage or job.pause > LONGEST_PAUSE)


def give_up(job: Job, reply: Reply, others_succeed: bool, now: datetime) -> Verdict:
    """For a call that will not be tried again in this run."""
    outcome = reply.outcome
    if outcome is Outcome.REJECTED and others_succeed:
        return Verdict("failed", Stop("judge_rejected", reply.text, now))
    reason = "judge_misconfigured" if outcome is Outcome.REJECTED else f"judge_{outcome}"
    wait = RETRY_AFTER_OUTAGE if outcome in PASSING else RETRY_AFTER_BLOCK
    asked_for = timedelta(seconds=job.pause)
    stop = Stop(reason, reply.text, now + max(wait, asked_for))
    if others_succeed and outcome is Outcome.UNAVAILABLE and job.work.setbacks + 1 >= MAX_ROUNDS:
        return Verdict("failed", stop)
    backoff = min(wait * 2 ** min(job.work.setbacks, 10), LONGEST_WAIT)
    return Verdict("waiting", stop, now + max(backoff, asked_for))
