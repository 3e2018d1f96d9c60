"""Fills batches with the calls that a worker has funded, and hands them to the provider."""

import uuid
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

from baremo.batching import next_check, stored_judge
from baremo.caching import marked_for_batch
from baremo.calls import Outcome, Reply, Request
from baremo.project import JudgeSettings
from resources.judges import batch_api as apis
from resources.judges.batch_api import BatchTrouble, batch_api, call_id, refusal_of
from resources.judges.profile import Profile
from services.batches.collecting import delete_copies, give_back
from services.session import Session
from warehouse import batches
from warehouse.batches import Batch
from warehouse.queue import Lane

# A batch is sent once this old, even though its worker still has other work.
_FILL_FOR = timedelta(minutes=5)
_REMEMBER_CACHING_FOR = timedelta(days=7)
# Briefly, since another program's batches can fill the account's queue and make any of ours look too large.
_REMEMBER_SIZE_FOR = timedelta(hours=1)


class Kind(NamedTuple):
    """What the calls of one batch share."""

    lane: Lane
    grader: str
    judge: JudgeSettings
    is_history: bool
    day: date  # Whose budget they use.


@dataclass
class _Filling:
    batch: Batch
    profile: Profile
    room: int
    caching_pays: bool
    requests: list[Request] = field(default_factory=list)  # Only ever in memory.
    bytes: int = 0


class Submitter:
    def __init__(self, session: Session, worker: int) -> None:
        self.session, self.connection, self.worker = session, session.connection, worker
        self._filling: dict[Kind, _Filling] = {}
        self._full: list[_Filling] = []
        self._unsaved: dict[str, Batch] = {}

    def add(self, kind: Kind, profile: Profile, request: Request, most_usd: float, now: datetime) -> tuple[str, int]:
        """Returns the batch's token and the call's position. Call `reserve` in the same transaction."""
        size = request.prompt_bytes + sum(len(jpeg) for _, jpeg in request.images)
        filling = self._filling.get(kind)
        if filling and (len(filling.requests) >= filling.room or filling.bytes + size > apis.MAX_BYTES):
            self._full.append(filling)
            filling = None
        if filling is None:
            filling = self._filling[kind] = self._open(kind, profile, now)
        filling.requests.append(request)
        filling.bytes += size
        filling.batch.ceilings.append(most_usd)
        self._unsaved[filling.batch.token] = filling.batch
        return filling.batch.token, len(filling.requests) - 1

    def reserve(self) -> None:
        while self._unsaved:
            batches.save(self.connection, self._unsaved.popitem()[1])

    def submit(self, is_last: bool) -> list[Batch]:
        """Send the batches that are ready, outside any transaction. Returns them as they turned out."""
        if not (self._filling or self._full):
            return []
        ready, self._full, now = self._full, [], self.session.clock.now()
        is_heavy = sum(filling.bytes for filling in self._filling.values()) > 2 * apis.MAX_BYTES
        for kind, filling in list(self._filling.items()):
            if is_last or is_heavy or now - filling.batch.opened_at >= _FILL_FOR:
                ready.append(self._filling.pop(kind))
        for filling in ready:
            self._submit(filling)
        return [filling.batch for filling in ready]

    def _open(self, kind: Kind, profile: Profile, now: datetime) -> _Filling:
        judge = stored_judge(kind.judge)
        too_large = batches.smallest_oversize(self.connection, judge, now - _REMEMBER_SIZE_FOR)
        saving = batches.cache_saving(self.connection, judge, now - _REMEMBER_CACHING_FOR)
        batch = Batch(uuid.uuid4().hex, *kind.lane, kind.grader, judge, kind.is_history, now, self.worker)
        return _Filling(batch, profile, max(too_large // 2, 1) if too_large else apis.MAX_REQUESTS, saving >= 0)

    def _submit(self, filling: _Filling) -> None:
        batch, profile = filling.batch, filling.profile
        # Since the calls were added, the grader may have been switched off or a conversation erased.
        is_on = batches.any_awaited(self.connection, batch.token)
        positions = sorted(batches.conversations_in(self.connection, batch.token)) if is_on else []
        requests = {call_id(batch.token, position): filling.requests[position] for position in positions}
        if not requests:
            self._refused(batch, Reply(Outcome.UNSENT))
            return
        if profile.cache and filling.caching_pays:
            requests = marked_for_batch(requests, profile.cache)
        batch.size = len(requests)
        try:
            with batch_api(profile) as api:
                staged = api.stage(batch.token, requests)
                batch.state, batch.sent_at = "sending", self.session.clock.now()
                batches.save(self.connection, batch)
                batch.remote_id = api.create(batch.token, staged)
            batch.state = "sent"
        except BatchTrouble as trouble:
            if batch.state == "open" or trouble.is_definite:
                self._refused(batch, refusal_of(trouble))
                return
            batch.error = trouble.reply.text  # It stays "sending" until the provider's list settles the matter.
            batch.sent_at = self.session.clock.now()  # A slow upload must not use up the time it has to appear.
        batch.worker, batch.check_at = None, next_check(batch.opened_at, self.session.clock.now())
        batches.save(self.connection, batch)

    def _refused(self, batch: Batch, reply: Reply) -> None:
        batch.is_oversize = reply.outcome is Outcome.TOO_LONG and batch.size != 1
        batch.error = reply.text or None
        give_back(self.session, batch, Reply(Outcome.UNSENT) if batch.is_oversize else reply)
        delete_copies(self.session, batch)
