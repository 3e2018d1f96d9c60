"""One worker's side of the queue. Each exchange is one transaction: replies in, next calls out."""

from dataclasses import replace as copy_with

from baremo.calls import TROUBLE, Outcome, Reply
from baremo.judging import Judging
from services.batches.submitting import Submitter
from services.engine.batch_replies import BatchReplies
from services.engine.claiming import Claimer
from services.engine.funding import Funder
from services.engine.hand import Hand
from services.engine.jobs import Assignment, Job, Tally
from services.engine.troubles import Troubles, give_up
from services.metering import close_call
from services.session import Session
from warehouse import catalog, ledger, queue

_SWEEP_EVERY = 50


class Desk:
    def __init__(self, session: Session, worker: int, assignment: Assignment, tally: Tally) -> None:
        self.hand = Hand(session, worker, tally)
        self.claimer = Claimer(self.hand, assignment)
        self._submitter = Submitter(session, worker)
        self._funder = Funder(self.hand, self._submitter)
        self._replies = BatchReplies(self.hand, assignment)
        self._troubles = Troubles()
        self._exchanges = 0
        self._earlier_stops = dict(tally.stops)

    def exchange(self, replied: list[Job]) -> tuple[list[Job], bool]:
        """Commit what came back. Returns the jobs to call next, and whether to exchange again at once."""
        hand = self.hand
        connection, hand.now = hand.connection, hand.session.clock.now()
        if self.claimer.is_on_shift:  # A shift may outlast a stop.
            hand.tally.stops = {lane: stop for lane, stop in hand.tally.stops.items() if stop.until > hand.now}
        stops, closed = set(hand.tally.stops), set(self._funder.history_closed)
        if self._exchanges % _SWEEP_EVERY == 0:
            queue.free_dead_workers(connection)
        self._exchanges += 1
        with hand.tally.undone_on_error(), connection.transaction():
            if catalog.count_versions(connection) != sum(map(len, hand.catalog.versions.values())):
                hand.catalog = hand.session.catalog()
            for job in replied:
                if not job.call:  # Its files have been read.
                    job.judging = Judging(copy_with(job.judging.case, uploads=job.uploads), job.judging.limits)
                    hand.begin(job)
            calls = [self._advance(job) for job in replied if job.call]
            hand.drop_erased()
            had_replies = self._replies.are_waiting and not hand.is_interrupted
            if had_replies:
                self._replies.read()
            hand.hand_back()
            deferred = len(hand.endings)
            # The backlog waits for the replies, so that the next round of all of them goes in one batch.
            self.claimer.claim(with_backlog=not had_replies)
            ledger.lock_budgets(connection)
            ledger.settle(connection, calls)
            ready, to_batch = self._funder.fund()
            self._funder.put_in_batches(to_batch)
        for lane in hand.tally.stops.keys() - stops:
            queue.hold(connection, lane, *hand.tally.stops[lane], hand.now)
        for workspace in self._funder.history_closed - closed:
            hand.tally.ungraded["skipped", "needs_backfill"] += queue.skip_history(connection, workspace)
        ready, hand.unread = ready + hand.unread, []
        has_more = had_replies or bool(to_batch) or len(hand.endings) > deferred
        if not (has_more or hand.jobs):  # One that died beside this one leaves it the rest.
            has_more = queue.free_dead_workers(connection)
        if not hand.is_interrupted:
            self._submit(is_last=not (has_more or hand.jobs))
        return ready, has_more or self._replies.are_waiting

    def wind_up(self) -> None:
        """After Ctrl-C: keep the answers that came back, and release the calls that were never sent."""
        self.hand.is_interrupted = True
        reserved = [job for job in self.hand.jobs.values() if job and job.call]
        for job in reserved:
            job.reply = job.reply or Reply(Outcome.INTERRUPTED if job.is_sent else Outcome.UNSENT, usage=None)
        self.exchange(reserved)
        self.exchange([])

    def close(self) -> None:
        hand = self.hand
        for lane, stop in hand.tally.stops.items():  # More may have fallen due since the stop.
            is_earlier = self._earlier_stops.get(lane) == stop  # Its backlog has been told, and is long to read.
            queue.explain_hold(hand.connection, lane, stop.reason, stop.detail, hand.session.clock.now(), is_earlier)
        queue.lift_holds(hand.connection, self.claimer.served - hand.tally.stops.keys())
        for lane in hand.postponed.keys() - hand.tally.stops.keys():
            queue.hold_backlog(hand.connection, lane, *hand.postponed[lane])
        if hand.tally.ungraded["waiting", "budget_in_batches"]:
            for workspace in {lane.workspace for lane in self.claimer.served - hand.refusals.keys()}:
                # The batch that was in the way may have been collected before this work was put back.
                if not ledger.read_funds(hand.connection, workspace, hand.now).has_batches:
                    queue.wake_after_batch(hand.connection, workspace, hand.now)
        ledger.renew_history_allowance(hand.connection)

    def _advance(self, job: Job) -> ledger.Call:
        hand = self.hand
        assert job.call and job.reply
        call, reply = job.call, job.reply
        job.call, job.reply, job.is_sent, job.pause = None, None, False, 0
        if reply.outcome in (Outcome.UNSENT, Outcome.INTERRUPTED):
            hand.put_back_unwanted(job)
        elif reply.outcome is Outcome.NOT_RECORDED:
            hand.put_back(job, "waiting", "judge_not_recorded", reply.text, hand.tomorrow(job))
        elif reply.outcome in TROUBLE and not job.judging.blames_images(reply):
            self._set_back(job, reply)
        else:
            reply, job.setbacks = job.judging.accept(reply), 0
            hand.proceed(job)
        call = close_call(call, reply, job.judge.profile)
        hand.tally.count(call)
        return call

    def _set_back(self, job: Job, reply: Reply) -> None:
        verdict = self._troubles.weigh(job, reply, self.hand.now)
        if verdict is None and self.claimer.is_off_shift:  # More tries could keep this run for half an hour.
            verdict = give_up(job, reply, False, self.hand.now)
        if verdict is None:
            self.hand.unfunded.append(job)
        else:
            self.hand.follow(job, verdict)

    def _submit(self, is_last: bool) -> None:
        for batch in self._submitter.submit(is_last):
            if batch.collected_at:  # It was refused, and its work has a reply that says why.
                self._replies.are_waiting = True
            elif batch.error:
                self.hand.tally.batch_errors.append(batch.error)
            else:
                self.hand.tally.batched += batch.size or 0
