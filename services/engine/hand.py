"""The jobs that a worker holds, and each way that one moves on or is handed back."""

from datetime import datetime

from msgspec.structs import replace

from baremo.clock import day_end
from baremo.graders import GRADERS
from baremo.planning import plan_work
from baremo.work import Status
from services.engine import recording
from services.engine.jobs import Ending, Job, Stop, Tally
from services.engine.troubles import Verdict
from services.session import Session
from warehouse import queue
from warehouse.queue import Lane


class Hand:
    def __init__(self, session: Session, worker: int, tally: Tally) -> None:
        self.session, self.connection, self.worker = session, session.connection, worker
        self.catalog, self.tally = session.catalog(), tally
        self.now = session.clock.now()  # As of the exchange under way.
        self.jobs: dict[int | None, Job | None] = {}  # By work id, until its ending is committed.
        self.unread: list[Job] = []
        self.unfunded: list[Job] = []
        self.endings: list[Ending] = []
        self.short_of_funds: set[str] = set()
        self.refusals: dict[Lane, Stop] = {}  # Why a lane gets no more batches in this run.
        self.postponed: dict[Lane, Stop] = {}  # Why its backlog is left for later.
        self.is_interrupted = False

    def is_wanted(self, job: Job) -> bool:
        current = self.catalog.current(*job.lane)
        is_stopped = self.is_interrupted or job.lane in self.tally.stops
        return not is_stopped and current is not None and GRADERS[job.work.grader].is_on(current)

    def begin(self, job: Job) -> None:
        if job.judging.brief.unread_files:
            self.unread.append(job)
        elif paid_for := recording.reusable(job.earlier, job.judging, self.now):
            self.tally.reused += 1
            self.endings.append(Ending(job.work, job.conversation, job.judging, paid_for))
        else:
            self.proceed(job)

    def proceed(self, job: Job) -> None:
        judging = job.judging
        job.request = None if judging.is_done or judging.failure else judging.request()
        if judging.failure:
            self.put_back(job, "failed", f"judge_{judging.failure.outcome}", judging.failure.detail)
        elif job.request:
            self.unfunded.append(job)
        else:
            self.tally.graded[job.work.grader] += 1
            grade = recording.grade_of(judging, job.judge.profile, self.now)
            self.endings.append(Ending(job.work, job.conversation, judging, grade))

    def follow(self, job: Job, verdict: Verdict) -> None:
        if verdict.stops_lane:
            self.tally.stops.setdefault(job.lane, verdict.stop)
        job.work = replace(job.work, setbacks=job.work.setbacks + 1)
        self.put_back(job, verdict.status, verdict.stop.reason, verdict.stop.detail, verdict.due_at)

    def put_back_unwanted(self, job: Job) -> None:
        if stop := self.tally.stops.get(job.lane):
            self.put_back(job, "waiting", stop.reason, stop.detail, job.work.due_at)
        else:
            work = plan_work(job.work, job.conversation, self.catalog, self.now)
            self.endings.append(Ending(work, job.conversation, job.judging))

    def put_back(
        self, job: Job, status: Status, reason: str, detail: str | None, due_at: datetime | None = None
    ) -> None:
        work = replace(job.work, status=status, reason=reason, detail=detail, due_at=due_at)
        self.endings.append(Ending(work, job.conversation, job.judging))
        self.tally.ungraded[status, reason] += 1
        if detail:
            self.tally.details.setdefault(reason, detail)

    def hand_back(self) -> None:
        endings, self.endings = self.endings, []
        self.endings = recording.record(self.connection, self.worker, endings, self.catalog, self.now)
        for work_id in {ending.work.id for ending in endings} - {ending.work.id for ending in self.endings}:
            del self.jobs[work_id]

    def drop_erased(self) -> None:
        """Erasure takes claims away, and what has been erased must not be sent again."""
        lost = queue.lost_claims(self.connection, self.worker, [job.work.id for job in self.unfunded])
        self.unfunded = [job for job in self.unfunded if job.work.id not in lost]
        for work_id in lost:
            del self.jobs[work_id]

    def tomorrow(self, job: Job) -> datetime:
        zone = self.catalog.zones[job.work.workspace]
        return day_end(self.now.astimezone(zone).date(), zone)
