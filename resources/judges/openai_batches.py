"""OpenAI's Batch API: a file of requests goes in, and files of answers and errors come out."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from typing import Final

import msgspec
import openai

from baremo.calls import Json, Outcome, Reply, Request
from resources.judges.batch_api import CLOCK_SKEW, EXPIRED, LOOK_SECONDS, Found, Results, read_rows
from resources.judges.errors import LOST, MISREAD, NOT_THIS_API, status_reply
from resources.judges.openai_chat import chat_body, read_chat
from resources.judges.profile import CONNECT_SECONDS, Profile

_ENDPOINT: Final = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")


class OpenAIBatches:
    sdk, sdk_error = openai, openai.OpenAIError

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.client = openai.OpenAI(
            api_key=profile.key or "none",
            base_url=profile.settings.base_url,
            timeout=openai.Timeout(profile.settings.timeout_seconds, connect=CONNECT_SECONDS),
            max_retries=0,
        )

    def stage(self, token: str, requests: dict[str, Request]) -> str:
        lines = [
            {"custom_id": key, "method": "POST", "url": _ENDPOINT, "body": chat_body(self.profile, request)}
            for key, request in requests.items()
        ]
        content = msgspec.json.Encoder().encode_lines(lines)
        return self.client.files.create(file=(_file_name(token), content), purpose="batch").id

    def create(self, token: str, staged: str) -> str:
        return self.client.batches.create(
            input_file_id=staged, endpoint=_ENDPOINT, completion_window="24h", metadata={"baremo": token}
        ).id

    def find(self, token: str, size: int, sent_at: datetime, known: Collection[str]) -> Found:
        for batch in self.client.batches.list(limit=100, timeout=LOOK_SECONDS):
            if (batch.metadata or {}).get("baremo") == token:
                return Found(batch.id)
            if batch.created_at < (sent_at - CLOCK_SKEW).timestamp():
                break
        return Found()

    def has_ended(self, remote_id: str) -> bool:
        return self.client.batches.retrieve(remote_id, timeout=LOOK_SECONDS).status in _ENDED

    def cancel(self, remote_id: str) -> None:
        if self.client.batches.retrieve(remote_id, timeout=LOOK_SECONDS).status in ("validating", "in_progress"):
            self.client.batches.cancel(remote_id, timeout=LOOK_SECONDS)

    def results(self, remote_id: str) -> Results:
        batch = self.client.batches.retrieve(remote_id)
        files = [
            self.client.files.content(each).content for each in (batch.output_file_id, batch.error_file_id) if each
        ]
        rows, is_whole = read_rows(files)
        replies = {key: self._read(row) for key, row in rows.items()}
        if batch.status != "failed":
            return Results(replies, LOST if batch.status == "completed" or not is_whole else EXPIRED)
        error = next((each.to_dict() for each in (batch.errors and batch.errors.data) or ()), {})
        text = f"The batch was refused: {error.get('message') or 'no reason was given'}"
        is_over_quota = error.get("code") == "token_limit_exceeded"
        outcome = Outcome.RATE_LIMITED if is_over_quota else Outcome.MISCONFIGURED
        return Results(replies, Reply(outcome, text), is_refused=True, is_over_quota=is_over_quota)

    def delete(self, token: str, remote_id: str | None) -> None:
        if remote_id:
            batch = self.client.batches.retrieve(remote_id)
            files = [batch.input_file_id, batch.output_file_id, batch.error_file_id]
        else:
            files = [file.id for file in self.client.files.list(purpose="batch") if file.filename == _file_name(token)]
        for file_id in filter(None, files):
            with suppress(openai.NotFoundError):
                self.client.files.delete(file_id)

    def probe(self) -> None:
        self.client.batches.list(limit=1, timeout=LOOK_SECONDS)

    def close(self) -> None:
        self.client.close()

    def _read(self, row: Json) -> Reply:
        response, error = row.get("response"), row.get("error") or {}
        try:
            if not response:
                is_unmade = error.get("code") in ("batch_expired", "batch_cancelled")
                return EXPIRED if is_unmade else status_reply(500, error, {})
            status, body = response["status_code"], response["body"]
            return read_chat(body) if status == 200 else status_reply(status, body, {})
        except MISREAD:  # One odd row must not cost the others their answers.
            return NOT_THIS_API


def _file_name(token: str) -> str:
    return f"baremo-{token}.jsonl"
