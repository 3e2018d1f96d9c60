"""Anthropic's Message Batches API."""

from collections.abc import Collection
from contextlib import closing
from datetime import datetime

import anthropic
import msgspec
from anthropic.types.messages import MessageBatch

from baremo.calls import Json, Reply, Request
from resources.judges.anthropic_messages import client_options, message_body, read_message
from resources.judges.batch_api import CLOCK_SKEW, EXPIRED, LOOK_SECONDS, Found, Results, read_rows
from resources.judges.errors import LOST, MISREAD, NOT_THIS_API, status_reply
from resources.judges.profile import Profile

# A row's error has a type and no status.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class AnthropicBatches:
    sdk, sdk_error = anthropic, anthropic.AnthropicError

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.client = anthropic.Anthropic(**client_options(profile))
        self.batches = self.client.messages.batches

    def stage(self, token: str, requests: dict[str, Request]) -> bytes:
        rows = [{"custom_id": key, "params": message_body(self.profile, each)} for key, each in requests.items()]
        return msgspec.json.encode({"requests": rows})

    def create(self, token: str, staged: bytes) -> str:
        return self.client.post("/v1/messages/batches", cast_to=MessageBatch, content=staged).id

    def find(self, token: str, size: int, sent_at: datetime, known: Collection[str]) -> Found:
        """A batch has no metadata. Its time and size make it a candidate, and only its results can confirm it."""
        is_certain = True
        for batch in self.batches.list(limit=100, timeout=LOOK_SECONDS):
            if batch.created_at < sent_at - CLOCK_SKEW:
                break
            counts = batch.request_counts
            total = counts.processing + counts.succeeded + counts.errored + counts.canceled + counts.expired
            if total != size or batch.id in known or batch.created_at > sent_at + CLOCK_SKEW or batch.archived_at:
                continue
            if batch.processing_status != "ended":
                is_certain = False
                continue
            with closing(self.batches.results(batch.id, timeout=LOOK_SECONDS)) as rows:
                if (first := next(rows, None)) and first.custom_id.startswith(token):
                    return Found(batch.id)
        return Found(is_certain=is_certain)

    def has_ended(self, remote_id: str) -> bool:
        return self.batches.retrieve(remote_id, timeout=LOOK_SECONDS).processing_status == "ended"

    def cancel(self, remote_id: str) -> None:
        if self.batches.retrieve(remote_id, timeout=LOOK_SECONDS).processing_status == "in_progress":
            self.batches.cancel(remote_id, timeout=LOOK_SECONDS)

    def results(self, remote_id: str) -> Results:
        rows, _ = read_rows([self.batches.with_raw_response.results(remote_id).read()])
        return Results({key: _read(row) for key, row in rows.items()}, LOST)

    def delete(self, token: str, remote_id: str | None) -> None:
        if remote_id:
            self.batches.delete(remote_id)

    def probe(self) -> None:
        self.batches.list(limit=1, timeout=LOOK_SECONDS)

    def close(self) -> None:
        self.client.close()


def _read(row: Json) -> Reply:
    try:
        result = row["result"]
        if result["type"] == "succeeded":
            return read_message(result["message"])
        if result["type"] == "errored":
            return status_reply(_STATUSES.get(result["error"]["error"]["type"], 500), result["error"], {})
    except MISREAD:  # One odd row must not cost the others their answers.
        return NOT_THIS_API
    return EXPIRED
