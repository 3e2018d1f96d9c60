"""A prompt with a model, called as a judge is: through the same providers, budget and ledger."""

from collections.abc import Callable
from dataclasses import replace

from baremo.calls import BLOCKING, Json, Outcome, Reply, Request
from baremo.masking import MASK, Masker
from baremo.project import Masking
from baremo.trials.attempts import Attempt, Status, answered_in_json
from baremo.trials.configuration import Configuration, Frozen
from baremo.trials.folder import Trial
from resources.judges.judge import Judge
from resources.judges.profile import Profile, profile_of
from services.metering import ask_within_budget
from services.session import Session
from warehouse.queue import Lane

_STATUSES = {
    Outcome.INVALID: Status.INVALID,
    Outcome.TRUNCATED: Status.INVALID,
    Outcome.REFUSED: Status.ERROR,
    Outcome.TOO_LONG: Status.TOO_LONG,
    **dict.fromkeys(BLOCKING, Status.BLOCKED),
}


def model_profile(settings: Configuration, need_key: bool = True) -> Profile:
    assert settings.model
    limits = settings.model_dump(include={"timeout_seconds", "concurrency"})
    return profile_of(settings.model.model_copy(update=limits), need_key)


class _DiscreetJudge(Judge):
    """Keeps a provider's error, which may repeat a real request, out of the ledger."""

    async def ask(
        self, request: Request, is_wanted: Callable[[], bool] = lambda: True, can_wait: bool = False
    ) -> Reply:
        reply = await super().ask(request, is_wanted, can_wait)
        is_harmless = reply.outcome in (Outcome.ANSWERED, *BLOCKING)
        return reply if is_harmless else replace(reply, text=f"{reply.outcome}: {MASK}")


class Prompted:
    def __init__(self, session: Session, worker: int, trial: Trial, frozen: Frozen) -> None:
        self.session, self.worker, self.frozen = session, worker, frozen
        self.lane = Lane(trial.workspace, f"trial:{trial.name}")
        self.judge = (_DiscreetJudge if trial.is_real else Judge)(model_profile(frozen.settings))
        # Only cards, since emails, phones and ids may be the very fields that are to be prepared.
        self.masking = Masking(cards=trial.is_real and session.project.settings.mask.cards)
        self.concurrency = self.judge.profile.concurrency

    async def attempt(self, request: Json) -> Attempt | None:
        asked = self.frozen.request(request["request_id"], Masker(self.masking)(request["text"]))
        metered = await ask_within_budget(self.session, self.worker, self.lane, "trial", self.judge, asked)
        if metered is None:
            return None
        reply, call = metered
        if reply.outcome is Outcome.ANSWERED:
            attempt = answered_in_json(reply.text)
        else:
            status = Status.TIMED_OUT if reply.timed_out else _STATUSES.get(reply.outcome, Status.UNREACHABLE)
            attempt = Attempt(status, error=reply.text, retry_after=reply.retry_after)
        attempt = replace(attempt, input_tokens=call.input_tokens, output_tokens=call.output_tokens)
        return replace(attempt, cost_usd=call.cost_usd, seconds=reply.seconds)

    async def close(self) -> None:
        await self.judge.close()
