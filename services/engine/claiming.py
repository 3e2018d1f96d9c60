"""Takes due work from the queue, live work first, and shares each judge fairly among its agents."""

from collections import Counter, defaultdict

from baremo.errors import UserError
from baremo.planning import plan_work
from baremo.project import JudgeSettings
from baremo.work import Work
from resources.judges.judge import Judge
from resources.judges.profile import profile_of
from services.engine import recording
from services.engine.hand import Hand
from services.engine.jobs import Assignment, Ending, Job, Stop
from services.engine.troubles import RETRY_AFTER_BLOCK
from warehouse import queue, transcripts
from warehouse.queue import Lane


class Claimer:
    def __init__(self, hand: Hand, assignment: Assignment) -> None:
        self.hand = hand
        self.graders, self.is_on_shift, self.only = assignment
        self.judges: dict[JudgeSettings | None, Judge] = {}
        self.served: set[Lane] = set()
        self._rounds = 0

    @property
    def is_off_shift(self) -> bool:
        return self.is_on_shift is not None and not self.is_on_shift()

    def claim(self, with_backlog: bool) -> None:
        hand = self.hand
        self._rounds += 1
        if self.only:
            if (
                self._rounds == 1
                and self.only.id
                and (judge := self._judge(Lane(self.only.workspace, self.only.agent)))
            ):
                self._open([(work, judge) for work in queue.claim_one(hand.connection, hand.worker, self.only.id)])
            return
        if hand.is_interrupted or self.is_off_shift:
            return
        held = Counter(job.judge for job in hand.jobs.values() if job)
        rivals: dict[tuple[bool, Judge], list[Lane]] = defaultdict(list)
        for lane, is_live in queue.due_lanes(hand.connection, hand.now, self.graders, self.is_on_shift is not None):
            if (
                lane not in hand.tally.stops
                and (is_live or (with_backlog and lane not in hand.postponed))
                and lane.workspace not in hand.short_of_funds
                and (judge := self._judge(lane))
            ):
                rivals[is_live, judge].append(lane)
        claimed: list[tuple[Work, Judge]] = []
        for (is_live, judge), lanes in sorted(rivals.items(), key=lambda item: not item[0][0]):
            turn = self._rounds % len(lanes)
            for position, lane in enumerate(lanes[turn:] + lanes[:turn]):
                # One set of calls in flight and one ready: the most that a crash can make us pay again.
                room = 2 * judge.profile.concurrency - held[judge]
                if room > 0:
                    share = -(-room // (len(lanes) - position))
                    found = queue.claim(hand.connection, hand.worker, lane, is_live, self.graders, hand.now, share)
                    claimed += [(work, judge) for work in found]
                    held[judge] += len(found)
                    self.served.add(lane)
        self._open(claimed)

    def _judge(self, lane: Lane) -> Judge | None:
        settings = self.hand.session.project.settings.judge_for(*lane)
        if settings not in self.judges:
            try:
                self.judges[settings] = Judge(profile_of(settings))
            except UserError as error:
                self.hand.tally.stops[lane] = Stop(
                    "judge_not_configured", str(error), self.hand.now + RETRY_AFTER_BLOCK
                )
        return self.judges.get(settings)

    def _open(self, claimed: list[tuple[Work, Judge]]) -> None:
        hand = self.hand
        conversations = transcripts.read_conversations(hand.connection, {work.conversation_key for work, _ in claimed})
        earlier = recording.earlier_grades(hand.connection, [work for work, _ in claimed])
        for stored, judge in claimed:
            conversation = conversations[stored.conversation_key]
            # The settings may have changed since it was planned.
            work = plan_work(stored, conversation, hand.catalog, hand.now)
            if work.due_at != hand.now:
                hand.jobs[work.id] = None
                hand.endings.append(Ending(work, conversation))
                continue
            judging = recording.start_judging(work, conversation, hand.catalog, judge.profile.limits, earlier[work.id])
            job = hand.jobs[work.id] = Job(work, judge, judging, conversation, earlier=earlier[work.id])
            hand.begin(job)
