"""What the providers' batch APIs have in common. Unlike a live judge, they raise when a call fails."""

import pkgutil
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Protocol

import httpx2

from baremo.calls import Json, Outcome, Reply, Request
from baremo.prices import Usage
from baremo.text import parse_json
from resources.judges.errors import MISREAD, NOT_THIS_API, connection_reply, fit_to_store, status_reply
from resources.judges.profile import Profile

BATCH_APIS = {
    "openai": "resources.judges.openai_batches:OpenAIBatches",
    "anthropic": "resources.judges.anthropic_batches:AnthropicBatches",
}
# Well within both providers' limits (50,000 and 200 MB at the least), since a batch is built in memory.
MAX_REQUESTS = 10_000
MAX_BYTES = 50_000_000
# How far the provider's clock may be from ours.
CLOCK_SKEW = timedelta(hours=1)
LOOK_SECONDS = 15

NO_BATCH_API = (
    "The server at `base_url` has no batch API. Remove `batch` from the judge, "
    "and use `baremo backfill --live` for work that was queued with --batch."
)
EXPIRED = Reply(Outcome.EXPIRED, "The batch ended before this call was made.")


class BatchTrouble(Exception):
    """A call to a batch API that failed. The reply's usage is None if it may have arrived all the same."""

    def __init__(self, reply: Reply, status: int | None = None) -> None:
        super().__init__(reply.text)
        self.reply, self.status = reply, status

    @property
    def is_definite(self) -> bool:
        """Whether the provider certainly did nothing. After a timeout or a 5xx, it may have."""
        if self.status is None:
            return self.reply.usage is not None
        return self.status == 501 or (self.status < 500 and self.status not in (408, 409))


class Found(NamedTuple):
    remote_id: str | None = None
    is_certain: bool = True  # False while a batch that may be ours cannot be told from another.


class Results(NamedTuple):
    replies: dict[str, Reply]  # By call id.
    missing: Reply  # What became of any call that is not among them.
    is_refused: bool = False  # The whole batch failed validation.
    is_over_quota: bool = False  # It did not fit the account's limit of queued tokens.


class BatchApi(Protocol):
    sdk: Any
    sdk_error: type[Exception]

    def stage(self, token: str, requests: dict[str, Request]) -> Any:
        """Everything that can be done before the batch exists. Nothing is billed for it."""

    def create(self, token: str, staged: Any) -> str:
        """Returns the provider's id. Never retried, since neither provider takes an idempotency key."""

    def find(self, token: str, size: int, sent_at: datetime, known: Collection[str]) -> Found:
        """The batch that `create` may have made. It is none of those `known`."""

    def has_ended(self, remote_id: str) -> bool: ...

    def cancel(self, remote_id: str) -> None: ...

    def results(self, remote_id: str) -> Results: ...

    def delete(self, token: str, remote_id: str | None) -> None:
        """Remove the provider's copies of the prompts and answers. It can be repeated."""

    def probe(self) -> None: ...

    def close(self) -> None: ...


def call_id(token: str, position: int) -> str:
    return f"{token}-{position}"


@contextmanager
def batch_api(profile: Profile) -> Iterator[BatchApi]:
    """Any failure of the API inside the block is raised as BatchTrouble."""
    with closing(pkgutil.resolve_name(BATCH_APIS[profile.settings.provider])(profile)) as api:
        try:
            yield api
        except api.sdk.APIStatusError as error:
            reply = status_reply(error.status_code, error.body, error.response.headers)
            raise BatchTrouble(fit_to_store(reply, profile.key), error.status_code) from None
        except api.sdk.APIConnectionError as error:
            never_sent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
            reply = replace(connection_reply(error), usage=Usage() if never_sent else None)
            raise BatchTrouble(fit_to_store(reply, profile.key)) from None
        except (*MISREAD, api.sdk_error, httpx2.HTTPError):  # The last, where a download breaks off.
            raise BatchTrouble(NOT_THIS_API) from None


def download(profile: Profile, remote_id: str) -> Results:
    with batch_api(profile) as api:
        results = api.results(remote_id)
    replies = {key: fit_to_store(reply, profile.key) for key, reply in results.replies.items()}
    return results._replace(replies=replies, missing=fit_to_store(results.missing, profile.key))


def read_rows(files: list[bytes]) -> tuple[dict[str, Json], bool]:
    """Result rows by call id, and whether every line was one. A damaged line must not cost the others their answers."""
    if any(file.strip() and b"custom_id" not in file for file in files):
        raise ValueError("This is no file of results.")  # Such as a proxy's page. The next download may be right.
    rows, lines = {}, [line for file in files for line in file.splitlines() if line.strip()]
    for line in lines:
        with suppress(*MISREAD):
            row = parse_json(line.decode(errors="replace"))
            rows[row["custom_id"]] = row
    return rows, len(rows) == len(lines)


def refusal_of(trouble: BatchTrouble) -> Reply:
    """Why a batch was not taken."""
    if trouble.status in (404, 405, 501):
        return Reply(Outcome.MISCONFIGURED, NO_BATCH_API)
    if trouble.reply.outcome in (Outcome.REJECTED, Outcome.REFUSED):  # That says nothing against any one call.
        return replace(trouble.reply, outcome=Outcome.MISCONFIGURED)
    return trouble.reply
