"""Reserves the cost of each job's next call, live or in a batch, or says why it must wait."""

from datetime import timedelta

from msgspec.structs import replace

from baremo.batching import terms_of
from baremo.calls import Request
from baremo.work import Priority
from resources.judges.judge import Judge
from services.batches.submitting import Kind, Submitter
from services.engine import recording
from services.engine.hand import Hand
from services.engine.jobs import Ending, Job, Stop
from services.metering import open_call
from warehouse import batches, ledger, queue
from warehouse.batches import BatchRequest


class Funder:
    def __init__(self, hand: Hand, submitter: Submitter) -> None:
        self.hand, self._submitter = hand, submitter
        self.history_closed: set[str] = set()
        self._steady: dict[Judge, set[tuple[str, str, str]]] = {}

    def fund(self) -> tuple[list[Job], list[tuple[Job, float]]]:
        """Reserve the worst case of each call. A job stays unfunded while other reservations are in its way."""
        hand = self.hand
        ready, to_batch = [], []
        waiting = self._lock_batched()
        funds: dict[str, ledger.Funds] = {}
        blocked: set[str] = set()
        for job in sorted(hand.unfunded, key=lambda job: job.work.priority):
            assert job.request
            workspace, is_history = job.work.workspace, job.work.priority == Priority.HISTORY
            if workspace not in funds:
                funds[workspace] = ledger.read_funds(hand.connection, workspace, hand.now)
            budget = funds[workspace]
            profile, is_batched = job.judge.profile, job.is_batched
            cost = (profile.batch_price if is_batched else profile.price).ceiling(job.request.most_usage)
            is_covered = budget.covers(cost, is_history)
            if not hand.is_wanted(job):
                hand.put_back_unwanted(job)
            elif not (is_covered or budget.without_batches.covers(cost, is_history)) or (
                is_history and workspace in self.history_closed
            ):
                self._out_of_budget(job, cost, budget)
            elif is_batched and job.lane in hand.refusals:
                self._postpone(job, hand.refusals[job.lane])
            elif not is_covered or (is_batched and not budget.can_batch(cost)):
                self._postpone(job, Stop("budget_in_batches", None, hand.tomorrow(job)))
            elif workspace in blocked or not budget.can_reserve(cost, is_history):
                blocked.add(workspace)
                waiting.append(job)
            elif is_batched:
                funds[workspace] = budget.with_batched(cost, is_history)
                to_batch.append((job, cost))
            else:
                self._expect_repeats(job, job.request)
                funds[workspace] = budget._replace(reserved=budget.reserved + cost)
                job.call = open_call(hand.worker, job.lane, job.work.grader, job.judge.profile, cost, hand.now)
                job.call.conversation_key, job.call.is_history = job.work.conversation_key, is_history
                ready.append(job)
        hand.unfunded, hand.short_of_funds = waiting, blocked
        ledger.reserve(hand.connection, [job.call for job in ready if job.call])
        return ready, to_batch

    def put_in_batches(self, funded: list[tuple[Job, float]]) -> None:
        hand = self.hand
        if not funded:
            return
        requests, endings = [], []
        for job, cost in funded:
            assert job.request
            work, profile = job.work, job.judge.profile
            day = hand.now.astimezone(hand.catalog.zones[work.workspace]).date()
            kind = Kind(job.lane, work.grader, profile.settings, work.priority == Priority.HISTORY, day)
            place = self._submitter.add(kind, profile, job.request, cost, hand.now)
            terms, uploads = terms_of(job.judging, job.request), job.uploads and list(job.uploads.items())
            requests.append(BatchRequest(work.id, work.conversation_key, *place, terms, uploads or None))
            work = replace(work, in_batch=True, reason="in_batch", due_at=None)
            endings.append(Ending(work, job.conversation, job.judging))
            del hand.jobs[work.id]
        self._submitter.reserve()
        batches.add_requests(hand.connection, requests)
        recording.record(hand.connection, hand.worker, endings, hand.catalog, hand.now)
        hand.tally.ungraded["waiting", "in_batch"] += len(funded)

    def _lock_batched(self) -> list[Job]:
        """A load must see that work is in a batch before it changes its messages. Returns the jobs one has locked."""
        hand = self.hand
        batched = [job for job in hand.unfunded if job.is_batched]
        if not batched:
            return []
        current, busy = queue.lock_claimed(hand.connection, hand.worker, [job.work.id or 0 for job in batched])
        for job in batched:
            stored = current.get(job.work.id or 0)
            if stored is None or stored.revision != job.work.revision:
                hand.unfunded.remove(job)
                if job.work.id not in busy:
                    hand.put_back_unwanted(job)
        return [job for job in batched if job.work.id in busy]

    def _expect_repeats(self, job: Job, request: Request) -> None:
        """Under a daemon each run has few calls, and only the ledger shows that the next will come in time."""
        judge = job.judge
        if (cache := judge.breakpoints) and cache.terms.covers(request.system):
            if judge not in self._steady:
                since = self.hand.now - timedelta(seconds=cache.terms.seconds)
                self._steady[judge] = ledger.steady_graders(self.hand.connection, judge.profile.settings.model, since)
            if (*job.lane, job.work.grader) in self._steady[judge]:
                cache.steady.add(request.system)

    def _postpone(self, job: Job, stop: Stop) -> None:
        """Unlike a stop, this leaves the lane's other live work its turn."""
        is_live = job.work.priority == Priority.LIVE
        if not is_live:
            self.hand.postponed[job.lane] = stop
        self.hand.put_back(job, "waiting", stop.reason, stop.detail, stop.until if is_live else job.work.due_at)

    def _out_of_budget(self, job: Job, cost: float, budget: ledger.Funds) -> None:
        # A call that no day's budget could cover must not stand in the way of those that it can.
        hand = self.hand
        is_oversize = 0 < budget.daily < cost
        detail = f"One call could cost {cost:.4f} USD, more than the whole daily budget." if is_oversize else None
        if job.work.priority == Priority.HISTORY:
            if not is_oversize:
                self.history_closed.add(job.work.workspace)
            hand.put_back(job, "skipped", "needs_backfill", detail)
        elif is_oversize:
            hand.put_back(job, "waiting", "no_budget", detail, hand.tomorrow(job))
        else:
            hand.tally.stops.setdefault(job.lane, Stop("no_budget", None, hand.tomorrow(job)))
            hand.put_back_unwanted(job)
