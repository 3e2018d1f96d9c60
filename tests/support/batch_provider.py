"""The loopback provider, with OpenAI's and Anthropic's batch APIs and their prompt caches."""

import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

from aiohttp import web

from tests.support.provider import DROPPED, Asked, Error, Provider
from tests.support.world import START

UNANSWERED = object()  # Left when the batch ends: expired, or cancelled.
GARBLED = "Its line of results breaks off here."
OMITTED = object()  # In no result file.
_ANTHROPIC_ERRORS = {400: "invalid_request_error", 429: "rate_limit_error", 500: "api_error"}


@dataclass
class Batch:
    id: str
    created_at: datetime
    asked: dict  # By custom id.
    input_file_id: str | None = None
    metadata: dict | None = None
    status: str = "in_progress"
    errors: list = field(default_factory=list)
    files: dict = field(default_factory=dict)
    rows: list = field(default_factory=list)
    is_deleted: bool = False


class BatchProvider(Provider):
    """A batch stays in progress until `finish`. Its results come out in reverse order.

    `before` and `after` map a step to a function that runs once, and may return an Error or DROPPED.
    """

    def reset(self):
        super().reset()
        self.batches, self.files, self.steps = {}, {}, Counter()
        self.before, self.after = {}, {}
        self.now = lambda: START
        self.has_batches, self.most_requests, self.queue_limit = True, 50_000, 50_000
        self.cached, self.cache_hits = set(), True
        self._ids = count(1)

    @property
    def out(self):
        return [batch for batch in self.batches.values() if batch.status in ("in_progress", "cancelling")]

    @property
    def copies(self):
        """What it still holds of the prompts and answers."""
        return [*self.files, *(b.id for b in self.batches.values() if not b.input_file_id and not b.is_deleted)]

    def finish(self):
        for batch in self.out:
            replies = {}
            for custom_id, asked in batch.asked.items():
                reply = self.script.popleft() if self.script else self.respond
                replies[custom_id] = reply = reply(asked) if callable(reply) else reply
                if reply is not UNANSWERED:
                    self.requests.append(asked)
            unfinished = "expired" if UNANSWERED in replies.values() else "completed"
            batch.status = "cancelled" if batch.status == "cancelling" else unfinished
            row = self._openai_row if batch.input_file_id else self._anthropic_row
            batch.rows = [
                {"custom_id": key} | row(batch, batch.asked[key], reply)
                for key, reply in reversed(replies.items())
                if reply is not OMITTED
            ]
            for kind, is_good in (("output", True), ("error", False)) if batch.input_file_id else ():
                if own := [r for r in batch.rows if ((r["response"] or {}).get("status_code") == 200) == is_good]:
                    batch.files[f"{kind}_file_id"] = self._keep(f"{kind}.jsonl", _lines(own), "batch_output")

    def cache_counts(self, asked):
        """Half of each prompt's tokens stand before a breakpoint. They are written once, and then read."""
        if not asked.is_marked:
            return 0, 0
        is_hit = self.cache_hits and asked.system in self.cached
        self.cached.add(asked.system)
        return (self.usage[0] // 2, 0) if is_hit else (0, self.usage[0] // 2)

    def routes(self):
        steps = [
            ("POST", "/v1/files", "upload", self._upload),
            ("GET", "/v1/files", "list files", self._list_files),
            ("GET", "/v1/files/{id}/content", "download", self._content),
            ("DELETE", "/v1/files/{id}", "delete", self._delete_file),
            ("GET", "/v1/messages/batches/{id}/results", "download", self._results),
            ("DELETE", "/v1/messages/batches/{id}", "delete", self._delete_batch),
        ]
        for path in ("/v1/batches", "/v1/messages/batches"):
            steps += [
                ("POST", path, "create", self._create),
                ("GET", path, "list", self._list),
                ("GET", path + "/{id}", "poll", self._poll),
                ("POST", path + "/{id}/cancel", "cancel", self._cancel),
            ]
        return [web.route(method, path, self._step(name, act)) for method, path, name, act in steps] + super().routes()

    def _step(self, name, act):
        async def handle(request):
            self.steps[name] += 1
            await (request.post() if name == "upload" else request.read())
            reply = self.before.pop(name, lambda: None)() if self.has_batches else Error(404)
            if reply is None:
                try:
                    reply = await act(request)
                except KeyError:
                    reply = Error(404, {"message": "Not found."})
                reply = self.after.pop(name, lambda: None)() or reply
            if reply is DROPPED:
                if request.transport:
                    request.transport.abort()
                return web.Response()
            if isinstance(reply, Error):
                return web.json_response({"error": reply.body}, status=reply.status)
            return web.Response(body=reply) if isinstance(reply, bytes) else web.json_response(reply)

        return handle

    def _keep(self, name, content, purpose):
        file_id = f"file-{next(self._ids)}"
        self.files[file_id] = {"id": file_id, "filename": name, "purpose": purpose}, content
        return file_id

    def _batch(self, request):
        return {key: batch for key, batch in self.batches.items() if not batch.is_deleted}[request.match_info["id"]]

    async def _upload(self, request):
        form = await request.post()
        return self.files[self._keep(form["file"].filename, form["file"].file.read(), form["purpose"])][0]

    async def _list_files(self, request):
        return {"data": [file for file, _ in self.files.values()], "has_more": False}

    async def _content(self, request):
        return self.files[request.match_info["id"]][1]

    async def _delete_file(self, request):
        return self.files.pop(request.match_info["id"])[0] | {"deleted": True}

    async def _create(self, request):
        body = await request.json()
        if file_id := body.get("input_file_id"):
            rows = [json.loads(line) for line in self.files[file_id][1].splitlines()]
            assert {row["url"] for row in rows} == {body["endpoint"]} and body["completion_window"] == "24h"
            asked = {row["custom_id"]: Asked(row["url"], {}, row["body"]) for row in rows}
        else:
            rows = body["requests"]
            asked = {row["custom_id"]: Asked("/v1/messages", {}, row["params"]) for row in rows}
        assert len(asked) == len(rows) and all(len(key) <= 64 and key.replace("-", "").isalnum() for key in asked)
        if len(asked) > self.most_requests:
            return Error(413, {"type": "request_too_large", "message": "Request exceeds the maximum size."})
        batch = Batch(f"batch_{next(self._ids)}", self.now(), asked, file_id, body.get("metadata"))
        if len(asked) + sum(len(other.asked) for other in self.out) > self.queue_limit:
            batch.status = "failed"
            batch.errors = [{"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}]
        self.batches[batch.id] = batch
        return self._described(batch)

    async def _list(self, request):
        """One to a page, so that whoever looks for a batch has to turn them."""
        newest_first = [key for key, batch in reversed(self.batches.items()) if not batch.is_deleted]
        after = request.query.get("after") or request.query.get("after_id")
        rest = newest_first[newest_first.index(after) + 1 :] if after else newest_first
        page = [self._described(self.batches[key]) for key in rest[:1]]
        return {"data": page, "has_more": len(rest) > 1, "last_id": rest[0] if rest else None}

    async def _poll(self, request):
        return self._described(self._batch(request))

    async def _cancel(self, request):
        self._batch(request).status = "cancelling"
        return await self._poll(request)

    async def _results(self, request):
        return _lines(self._batch(request).rows)

    async def _delete_batch(self, request):
        batch = self._batch(request)
        if batch in self.out:
            return Error(400, {"message": "It has not ended."})
        batch.is_deleted = True
        return {"id": batch.id, "type": "message_batch_deleted"}

    def _described(self, batch):
        if batch.input_file_id:
            return batch.files | {
                "id": batch.id,
                "status": batch.status,
                "created_at": int(batch.created_at.timestamp()),
                "input_file_id": batch.input_file_id,
                "metadata": batch.metadata,
                "errors": {"data": batch.errors},
            }
        is_out = batch in self.out
        counts = Counter(row["result"]["type"] for row in batch.rows) + Counter(processing=len(batch.asked) * is_out)
        return {
            "id": batch.id,
            "processing_status": batch.status.replace("cancelling", "canceling") if is_out else "ended",
            "created_at": batch.created_at.isoformat(),
            "request_counts": {k: counts[k] for k in ("processing", "succeeded", "errored", "canceled", "expired")},
            "results_url": None if is_out else f"{self.url}/v1/messages/batches/{batch.id}/results",
        }

    def _openai_row(self, batch, asked, reply):
        if reply is UNANSWERED:
            return {"response": None, "error": {"code": f"batch_{batch.status}", "message": "It was not run."}}
        if isinstance(reply, Error):
            return {"response": {"status_code": reply.status, "body": {"error": reply.body}}, "error": None}
        return {"response": {"status_code": 200, "body": self.completion(asked, reply)}, "error": None}

    def _anthropic_row(self, batch, asked, reply):
        if reply is UNANSWERED:
            return {"result": {"type": "canceled" if batch.status == "cancelled" else "expired"}}
        if isinstance(reply, Error):
            error = {"type": _ANTHROPIC_ERRORS[reply.status]} | reply.body
            return {"result": {"type": "errored", "error": {"type": "error", "error": error}}}
        return {"result": {"type": "succeeded", "message": self.completion(asked, reply)}}


def _lines(rows):
    return "".join(json.dumps(row).partition(GARBLED)[0] + "\n" for row in rows).encode()
