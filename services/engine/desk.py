"""One worker's side of the queue: claims work, moves each job along, and reserves its next call."""

from collections import Counter, defaultdict
from dataclasses import replace as copy_with
from datetime import datetime, timedelta

from msgspec.structs import replace

from baremo.batching import judging_as_sent, terms_of
from baremo.calls import TROUBLE, Json, Outcome, Reply, Request
from baremo.clock import day_end
from baremo.errors import UserError
from baremo.graders import GRADERS
from baremo.judging import Judging
from baremo.planning import case_for, plan_work
from baremo.project import JudgeSettings
from baremo.text import to_json
from baremo.transcript import Conversation
from baremo.work import Priority, Status, Work
from resources.judges.batch_api import call_id
from resources.judges.judge import Judge
from resources.judges.profile import profile_of
from services.batches.submitting import Kind, Submitter
from services.engine import recording
from services.engine.jobs import Assignment, Ending, Job, Stop, Tally
from services.engine.troubles import RETRY_AFTER_BLOCK, Troubles, Verdict, give_up
from services.metering import close_call, open_call
from services.session import Session
from warehouse import batches, catalog, ledger, queue, transcripts
from warehouse.batches import BatchRequest, Replied
from warehouse.queue import Lane

_SWEEP_EVERY = 50
_REPLIES_AT_ONCE = 200


class Desk:
    def __init__(self, session: Session, worker: int, assignment: Assignment, tally: Tally) -> None:
        self.session, self.connection, self.worker = session, session.connection, worker
        self.graders, self.stop_claiming_at, self.only = assignment
        self.catalog = session.catalog()
        self.tally = tally
        self.judges: dict[JudgeSettings | None, Judge] = {}
        self.in_hand: dict[int | None, Job | None] = {}  # By work id, until its ending is committed.
        self._unfunded: list[Job] = []
        self._unread: list[Job] = []
        self._short_of_funds: set[str] = set()
        self._endings: list[Ending] = []
        self._served: set[Lane] = set()
        self._history_closed: set[str] = set()
        self._troubles = Troubles()
        self._submitter = Submitter(session, worker)
        self._has_replies = not self.only and batches.any_replies(self.connection, self.graders)
        self._refusals: dict[Lane, Stop] = {}  # Why a lane gets no more batches in this run.
        self._postponed: dict[Lane, Stop] = {}  # Why its backlog is left for later.
        self._past_judges: dict[str, Judge] = {}
        self._steady: dict[Judge, set[tuple[str, str, str]]] = {}
        self._is_interrupted = False
        self._exchanges = 0
        self._now = session.clock.now()

    def exchange(self, replied: list[Job]) -> tuple[list[Job], bool]:
        """Commit what came back. Returns the jobs to call next, and whether to exchange again at once."""
        connection, self._now = self.connection, self.session.clock.now()
        stops, closed = set(self.tally.stops), set(self._history_closed)
        if self._exchanges % _SWEEP_EVERY == 0:
            queue.free_dead_workers(connection)
        self._exchanges += 1
        with connection.transaction():
            if catalog.count_versions(connection) != sum(map(len, self.catalog.versions.values())):
                self.catalog = self.session.catalog()
            for job in replied:
                if not job.call:  # Its files have been read.
                    job.judging = Judging(copy_with(job.judging.case, uploads=job.uploads), job.judging.limits)
                    self._begin(job)
            calls = [self._advance(job) for job in replied if job.call]
            self._drop_erased()
            had_replies = self._has_replies and not self._is_interrupted
            if had_replies:
                self._read_replies()
            self._hand_back()
            deferred = len(self._endings)
            if not had_replies:  # They come first, so that the next round of all of them goes in one batch.
                self._claim()
            ledger.lock_budgets(connection)
            ledger.settle(connection, calls)
            ready, to_batch = self._fund()
            self._put_in_batches(to_batch)
        for lane in self.tally.stops.keys() - stops:
            queue.hold(connection, lane, *self.tally.stops[lane], self._now)
        for workspace in self._history_closed - closed:
            self.tally.ungraded["skipped", "needs_backfill"] += queue.skip_history(connection, workspace)
        ready, self._unread = ready + self._unread, []
        has_more = had_replies or bool(to_batch) or len(self._endings) > deferred
        if not self._is_interrupted:
            self._submit(is_last=not (has_more or self.in_hand))
        return ready, has_more or self._has_replies

    def is_wanted(self, job: Job) -> bool:
        current = self.catalog.current(*job.lane)
        is_stopped = self._is_interrupted or job.lane in self.tally.stops
        return not is_stopped and current is not None and GRADERS[job.work.grader].is_on(current)

    def wind_up(self) -> None:
        """After Ctrl-C: keep the answers that came back, and release the calls that were never sent."""
        self._is_interrupted = True
        reserved = [job for job in self.in_hand.values() if job and job.call]
        for job in reserved:
            job.reply = job.reply or Reply(Outcome.INTERRUPTED if job.is_sent else Outcome.UNSENT, usage=None)
        self.exchange(reserved)
        self.exchange([])

    def close(self) -> None:
        for lane, stop in self.tally.stops.items():  # More may have fallen due since the stop.
            queue.explain_hold(self.connection, lane, stop.reason, stop.detail, self.session.clock.now())
        queue.lift_holds(self.connection, self._served - self.tally.stops.keys())
        for lane in self._postponed.keys() - self.tally.stops.keys():
            queue.hold_backlog(self.connection, lane, *self._postponed[lane])
        if self.tally.ungraded["waiting", "budget_in_batches"]:
            for workspace in {lane.workspace for lane in self._served - self._refusals.keys()}:
                # The batch that was in the way may have been collected before this work was put back.
                if not ledger.read_funds(self.connection, workspace, self._now).has_batches:
                    queue.wake_after_batch(self.connection, workspace, self._now)
        ledger.renew_history_allowance(self.connection)

    def _claim(self) -> None:
        if self.only:
            if (
                self._exchanges == 1
                and self.only.id
                and (judge := self._judge(Lane(self.only.workspace, self.only.agent)))
            ):
                self._open([(work, judge) for work in queue.claim_one(self.connection, self.worker, self.only.id)])
            return
        if self._is_interrupted or (self.stop_claiming_at and self._now >= self.stop_claiming_at):
            return
        held = Counter(job.judge for job in self.in_hand.values() if job)
        rivals: dict[tuple[bool, Judge], list[Lane]] = defaultdict(list)
        for lane, is_live in queue.due_lanes(self.connection, self._now, self.graders):
            if (
                lane not in self.tally.stops
                and (is_live or lane not in self._postponed)
                and lane.workspace not in self._short_of_funds
                and (judge := self._judge(lane))
            ):
                rivals[is_live, judge].append(lane)
        claimed: list[tuple[Work, Judge]] = []
        for (is_live, judge), lanes in sorted(rivals.items(), key=lambda item: not item[0][0]):
            turn = self._exchanges % len(lanes)
            for position, lane in enumerate(lanes[turn:] + lanes[:turn]):
                # One set of calls in flight and one ready: the most that a crash can make us pay again.
                room = 2 * judge.profile.concurrency - held[judge]
                if room > 0:
                    share = -(-room // (len(lanes) - position))
                    found = queue.claim(self.connection, self.worker, lane, is_live, self.graders, self._now, share)
                    claimed += [(work, judge) for work in found]
                    held[judge] += len(found)
                    self._served.add(lane)
        self._open(claimed)

    def _judge(self, lane: Lane) -> Judge | None:
        settings = self.session.project.settings.judge_for(*lane)
        if settings not in self.judges:
            try:
                self.judges[settings] = Judge(profile_of(settings))
            except UserError as error:
                self.tally.stops[lane] = Stop("judge_not_configured", str(error), self._now + RETRY_AFTER_BLOCK)
        return self.judges.get(settings)

    def _open(self, claimed: list[tuple[Work, Judge]]) -> None:
        conversations = transcripts.read_conversations(self.connection, {work.conversation_key for work, _ in claimed})
        earlier = recording.earlier_grades(self.connection, [work for work, _ in claimed])
        for stored, judge in claimed:
            conversation = conversations[stored.conversation_key]
            # The settings may have changed since it was planned.
            work = plan_work(stored, conversation, self.catalog, self._now)
            if work.due_at != self._now:
                self.in_hand[work.id] = None
                self._endings.append(Ending(work, conversation))
                continue
            judging = recording.start_judging(work, conversation, self.catalog, judge.profile.limits, earlier[work.id])
            job = self.in_hand[work.id] = Job(work, judge, judging, conversation, earlier=earlier[work.id])
            self._begin(job)

    def _read_replies(self) -> None:
        """Their work stays locked until it is handed back, in this same transaction."""
        claimed = queue.claim_replied(self.connection, self.worker, self.graders, _REPLIES_AT_ONCE)
        self._has_replies = bool(claimed)
        replies = batches.take_replies(self.connection, [work.id for work in claimed])
        conversations = transcripts.read_conversations(self.connection, {work.conversation_key for work in claimed})
        earlier = recording.earlier_grades(self.connection, claimed)
        for work in claimed:
            self.in_hand[work.id] = None
            previous = earlier[work.id][-1].result if earlier[work.id] else None
            self._resume(
                replace(work, in_batch=False), conversations[work.conversation_key], previous, replies[work.id]
            )

    def _resume(self, stored: Work, conversation: Conversation, previous: Json | None, replied: Replied) -> None:
        """Read a batch's reply as of when it was asked for. Any further call is planned afresh, as things stand."""
        sent, reply = replied.request, replied.reply
        work = plan_work(stored, conversation, self.catalog, self._now)
        uploads = dict(sent.uploads) if sent.uploads else None
        judging = judging_as_sent(sent.terms, sent.conversation or conversation, uploads, previous, self.catalog)
        if judging is None or reply.outcome in (Outcome.UNSENT, Outcome.EXPIRED):
            self._endings.append(Ending(work, conversation, judging))
            return
        job = Job(work, self._judge_of_batch(replied.judge), judging, conversation)
        is_trouble = reply.outcome in TROUBLE and not judging.blames_images(reply)
        if not is_trouble and (read := judging.accept(reply)).outcome is not reply.outcome:
            ledger.amend(self.connection, work.conversation_key, call_id(sent.token, sent.position), read)
        # Trouble or failure says nothing of work that has since changed, or is no longer wanted.
        is_as_sent = work.due_at == self._now and judging.grader.content(judging.case) == judging.grader.content(
            case_for(work, conversation, self.catalog)
        )
        if judging.is_done or (judging.failure and is_as_sent):
            self._continue(job)
        elif is_trouble and is_as_sent:
            verdict = give_up(job, reply, replied.others_succeeded, self._now)
            if not replied.others_succeeded:
                self._refusals[job.lane] = verdict.stop._replace(until=verdict.due_at or verdict.stop.until)
            self._follow(job, verdict)
        else:
            self._endings.append(Ending(work, conversation, judging))

    def _judge_of_batch(self, stored: Json) -> Judge:
        """Only to name it on the grade, so it needs no key."""
        if (key := to_json(stored)) not in self._past_judges:
            self._past_judges[key] = Judge(profile_of(JudgeSettings.model_validate(stored), need_key=False))
        return self._past_judges[key]

    def _begin(self, job: Job) -> None:
        if job.judging.brief.unread_files:
            self._unread.append(job)
        elif paid_for := recording.reusable(job.earlier, job.judging, self._now):
            self.tally.reused += 1
            self._endings.append(Ending(job.work, job.conversation, job.judging, paid_for))
        else:
            self._continue(job)

    def _continue(self, job: Job) -> None:
        judging = job.judging
        job.request = None if judging.is_done or judging.failure else judging.request()
        if judging.failure:
            self._put_back(job, "failed", f"judge_{judging.failure.outcome}", judging.failure.detail)
        elif job.request:
            self._unfunded.append(job)
        else:
            self.tally.graded[job.work.grader] += 1
            grade = recording.grade_of(judging, job.judge.profile, self._now)
            self._endings.append(Ending(job.work, job.conversation, judging, grade))

    def _advance(self, job: Job) -> ledger.Call:
        assert job.call and job.reply
        call, reply = job.call, job.reply
        job.call, job.reply, job.is_sent, job.pause = None, None, False, 0
        if reply.outcome in (Outcome.UNSENT, Outcome.INTERRUPTED):
            self._put_back_unwanted(job)
        elif reply.outcome is Outcome.NOT_RECORDED:
            self._put_back(job, "waiting", "judge_not_recorded", reply.text, self._tomorrow(job))
        elif reply.outcome in TROUBLE and not job.judging.blames_images(reply):
            self._set_back(job, reply)
        else:
            reply, job.setbacks = job.judging.accept(reply), 0
            self._continue(job)
        call = close_call(call, reply, job.judge.profile)
        self.tally.count(call)
        return call

    def _set_back(self, job: Job, reply: Reply) -> None:
        verdict = self._troubles.weigh(job, reply, self._now)
        if verdict is None:
            self._unfunded.append(job)
        else:
            self._follow(job, verdict)

    def _follow(self, job: Job, verdict: Verdict) -> None:
        if verdict.stops_lane:
            self.tally.stops.setdefault(job.lane, verdict.stop)
        job.work = replace(job.work, setbacks=job.work.setbacks + 1)
        self._put_back(job, verdict.status, verdict.stop.reason, verdict.stop.detail, verdict.due_at)

    def _drop_erased(self) -> None:
        """Erasure takes claims away, and what has been erased must not be sent again."""
        lost = queue.lost_claims(self.connection, self.worker, [job.work.id for job in self._unfunded])
        self._unfunded = [job for job in self._unfunded if job.work.id not in lost]
        for work_id in lost:
            del self.in_hand[work_id]

    def _fund(self) -> tuple[list[Job], list[tuple[Job, float]]]:
        """Reserve the worst case of each call. A job stays unfunded while other reservations are in its way."""
        ready, to_batch = [], []
        waiting = self._lock_batched()
        funds: dict[str, ledger.Funds] = {}
        blocked: set[str] = set()
        for job in sorted(self._unfunded, key=lambda job: job.work.priority):
            assert job.request
            workspace, is_history = job.work.workspace, job.work.priority == Priority.HISTORY
            if workspace not in funds:
                funds[workspace] = ledger.read_funds(self.connection, workspace, self._now)
            budget = funds[workspace]
            profile, is_batched = job.judge.profile, job.is_batched
            cost = (profile.batch_price if is_batched else profile.price).ceiling(job.request.most_usage)
            is_covered = budget.covers(cost, is_history)
            if not self.is_wanted(job):
                self._put_back_unwanted(job)
            elif not (is_covered or budget.without_batches.covers(cost, is_history)) or (
                is_history and workspace in self._history_closed
            ):
                self._out_of_budget(job, cost, budget)
            elif is_batched and job.lane in self._refusals:
                self._postpone(job, self._refusals[job.lane])
            elif not is_covered or (is_batched and not budget.can_batch(cost)):
                self._postpone(job, Stop("budget_in_batches", None, self._tomorrow(job)))
            elif workspace in blocked or not budget.can_reserve(cost, is_history):
                blocked.add(workspace)
                waiting.append(job)
            elif is_batched:
                funds[workspace] = budget.with_batched(cost, is_history)
                to_batch.append((job, cost))
            else:
                self._expect_repeats(job, job.request)
                funds[workspace] = budget._replace(reserved=budget.reserved + cost)
                job.call = open_call(self.worker, job.lane, job.work.grader, job.judge.profile, cost, self._now)
                job.call.conversation_key, job.call.is_history = job.work.conversation_key, is_history
                ready.append(job)
        self._unfunded, self._short_of_funds = waiting, blocked
        ledger.reserve(self.connection, [job.call for job in ready if job.call])
        return ready, to_batch

    def _lock_batched(self) -> list[Job]:
        """A load must see that work is in a batch before it changes its messages. Returns the jobs one has locked."""
        batched = [job for job in self._unfunded if job.is_batched]
        if not batched:
            return []
        current, busy = queue.lock_claimed(self.connection, self.worker, [job.work.id or 0 for job in batched])
        for job in batched:
            stored = current.get(job.work.id or 0)
            if stored is None or stored.revision != job.work.revision:
                self._unfunded.remove(job)
                if job.work.id not in busy:
                    self._put_back_unwanted(job)
        return [job for job in batched if job.work.id in busy]

    def _put_in_batches(self, funded: list[tuple[Job, float]]) -> None:
        if not funded:
            return
        requests, endings = [], []
        for job, cost in funded:
            assert job.request
            work, profile = job.work, job.judge.profile
            day = self._now.astimezone(self.catalog.zones[work.workspace]).date()
            kind = Kind(job.lane, work.grader, profile.settings, work.priority == Priority.HISTORY, day)
            place = self._submitter.add(kind, profile, job.request, cost, self._now)
            terms, uploads = terms_of(job.judging, job.request), job.uploads and list(job.uploads.items())
            requests.append(BatchRequest(work.id, work.conversation_key, *place, terms, uploads or None))
            work = replace(work, in_batch=True, reason="in_batch", due_at=None)
            endings.append(Ending(work, job.conversation, job.judging))
            del self.in_hand[work.id]
        self._submitter.reserve()
        batches.add_requests(self.connection, requests)
        recording.record(self.connection, self.worker, endings, self.catalog, self._now)
        self.tally.ungraded["waiting", "in_batch"] += len(funded)

    def _submit(self, is_last: bool) -> None:
        for batch in self._submitter.submit(is_last):
            if batch.collected_at:  # It was refused, and its work has a reply that says why.
                self._has_replies = True
            elif batch.error:
                self.tally.batch_errors.append(batch.error)
            else:
                self.tally.batched += batch.size or 0

    def _expect_repeats(self, job: Job, request: Request) -> None:
        """Under a daemon each run has few calls, and only the ledger shows that the next will come in time."""
        judge = job.judge
        if (cache := judge.breakpoints) and cache.terms.covers(request.system):
            if judge not in self._steady:
                since = self._now - timedelta(seconds=cache.terms.seconds)
                self._steady[judge] = ledger.steady_graders(self.connection, judge.profile.settings.model, since)
            if (*job.lane, job.work.grader) in self._steady[judge]:
                cache.steady.add(request.system)

    def _postpone(self, job: Job, stop: Stop) -> None:
        """Unlike a stop, this leaves the lane's other live work its turn."""
        is_live = job.work.priority == Priority.LIVE
        if not is_live:
            self._postponed[job.lane] = stop
        self._put_back(job, "waiting", stop.reason, stop.detail, stop.until if is_live else job.work.due_at)

    def _out_of_budget(self, job: Job, cost: float, budget: ledger.Funds) -> None:
        # A call that no day's budget could cover must not stand in the way of those that it can.
        is_oversize = 0 < budget.daily < cost
        detail = f"One call could cost {cost:.4f} USD, more than the whole daily budget." if is_oversize else None
        if job.work.priority == Priority.HISTORY:
            if not is_oversize:
                self._history_closed.add(job.work.workspace)
            self._put_back(job, "skipped", "needs_backfill", detail)
        elif is_oversize:
            self._put_back(job, "waiting", "no_budget", detail, self._tomorrow(job))
        else:
            self.tally.stops.setdefault(job.lane, Stop("no_budget", None, self._tomorrow(job)))
            self._put_back_unwanted(job)

    def _put_back_unwanted(self, job: Job) -> None:
        if stop := self.tally.stops.get(job.lane):
            self._put_back(job, "waiting", stop.reason, stop.detail, job.work.due_at)
        else:
            work = plan_work(job.work, job.conversation, self.catalog, self._now)
            self._endings.append(Ending(work, job.conversation, job.judging))

    def _put_back(
        self, job: Job, status: Status, reason: str, detail: str | None, due_at: datetime | None = None
    ) -> None:
        work = replace(job.work, status=status, reason=reason, detail=detail, due_at=due_at)
        self._endings.append(Ending(work, job.conversation, job.judging))
        self.tally.ungraded[status, reason] += 1
        if detail:
            self.tally.details.setdefault(reason, detail)

    def _hand_back(self) -> None:
        endings, self._endings = self._endings, []
        self._endings = recording.record(self.connection, self.worker, endings, self.catalog, self._now)
        for work_id in {ending.work.id for ending in endings} - {ending.work.id for ending in self._endings}:
            del self.in_hand[work_id]

    def _tomorrow(self, job: Job) -> datetime:
        zone = self.catalog.zones[job.work.workspace]
        return day_end(self._now.astimezone(zone).date(), zone)
