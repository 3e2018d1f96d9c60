"""A loopback server that speaks OpenAI's, Anthropic's and Ollama's APIs, and answers as a test tells it to."""

import asyncio
import json
import threading
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Error:
    status: int
    body: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


@dataclass
class Stopped:
    """An answer that ends early: `why` is "length" or "refusal"."""

    why: str
    text: str = ""
    output_tokens: int | None = None


DROPPED = object()
_OPENAI_BREAKPOINT = ("prompt_cache_breakpoint", {"mode": "explicit"})


@dataclass
class Asked:
    path: str
    headers: dict
    body: dict

    @property
    def system(self):
        system = self.body.get("system") or self.body["messages"][0]["content"]
        return _text(system)

    @property
    def is_marked(self):
        """Whether a cache breakpoint ends the system prompt."""
        system = self.body.get("system") or self.body["messages"][0]["content"]
        mark = ("cache_control", {"type": "ephemeral"}) if "system" in self.body else _OPENAI_BREAKPOINT
        return isinstance(system, list) and mark in system[-1].items()

    @property
    def user(self):
        return _text(self.body["messages"][-1]["content"])

    @property
    def schema(self):
        if "output_config" in self.body:
            return self.body["output_config"]["format"]["schema"]
        return self.body.get("format") or self.body["response_format"]["json_schema"]["schema"]

    @property
    def max_tokens(self):
        body = self.body
        return body.get("max_completion_tokens") or body.get("max_tokens") or body["options"]["num_predict"]

    def answer(self, **overrides):
        """The plainest answer that fits the schema, with some of its entries updated."""
        answer = _instance(self.schema, self.schema)
        for key, value in overrides.items():
            if key in answer:
                answer[key] = answer[key] | value if isinstance(value, dict) else value
        return answer


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _instance(schema, root):
    if "$ref" in schema:
        return _instance(root["$defs"][schema["$ref"].split("/")[-1]], root)
    if "anyOf" in schema:
        return _instance(schema["anyOf"][0], root)
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {key: _instance(value, root) for key, value in schema["properties"].items()}
    return {"array": [], "string": "Said by the judge.", "integer": 1, "boolean": False}[schema["type"]]


class Provider:
    """Replies come from `script` while it lasts, then from `respond`. Either may be a function of the request."""

    def __init__(self):
        self.reset()
        self._loop = asyncio.new_event_loop()
        app = web.Application(client_max_size=2**26)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def reset(self):
        self.requests = []
        self.script = deque()
        self.respond = Asked.answer
        self.usage = (1000, 100)
        self.ollama_version = "0.30.0"
        self.ollama_models = {}
        self.in_flight = self.peak_in_flight = 0

    def routes(self):
        return [
            web.post("/{path:.*}", self._handle),
            web.get("/api/version", self._version),
            web.get("/api/tags", self._tags),
        ]

    def cache_counts(self, asked):
        return 0, 0

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _version(self, _):
        return web.json_response({"version": self.ollama_version})

    async def _tags(self, _):
        return web.json_response({"models": [{"name": n, "digest": d} for n, d in self.ollama_models.items()]})

    async def _handle(self, request):
        asked = Asked(request.path, {k.lower(): v for k, v in request.headers.items()}, await request.json())
        self.requests.append(asked)
        reply = self.script.popleft() if self.script else self.respond
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:  # In a thread, so that a test can block in it or use the warehouse.
            reply = await asyncio.to_thread(reply, asked) if callable(reply) else reply
        finally:
            self.in_flight -= 1
        if reply is DROPPED:
            request.transport.abort()
            return web.Response()
        if isinstance(reply, web.StreamResponse):
            return reply
        if isinstance(reply, Error):
            return web.json_response({"error": reply.body}, status=reply.status, headers=reply.headers)
        return web.json_response(self.completion(asked, reply))

    def completion(self, asked, reply):
        if not isinstance(reply, Stopped):
            reply = Stopped("stop", reply if isinstance(reply, str) else json.dumps(reply))
        full = asked.max_tokens if reply.why == "length" else self.usage[1]
        return _FORMATS[asked.path](reply, self.usage[0], reply.output_tokens or full, *self.cache_counts(asked))


def _openai(reply, input_tokens, output_tokens, read, written):
    refused = reply.why == "refusal"
    message = {"role": "assistant", "content": None if refused else reply.text, "refusal": "No." if refused else None}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": "stop" if refused else reply.why}],
        "usage": {
            "prompt_tokens": input_tokens,
            "completion_tokens": output_tokens,
            "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
        },
    }


def _anthropic(reply, input_tokens, output_tokens, read, written):
    return {
        "type": "message",
        "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": reply.text}],
        "stop_reason": {"stop": "end_turn", "length": "max_tokens"}.get(reply.why, reply.why),
        "usage": {
            "input_tokens": input_tokens - read - written,
            "output_tokens": output_tokens,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        },
    }


def _ollama(reply, input_tokens, output_tokens, *_):
    return {
        "message": {"role": "assistant", "content": reply.text},
        "done_reason": reply.why,
        "prompt_eval_count": input_tokens,
        "eval_count": output_tokens,
    }


_FORMATS = {"/v1/chat/completions": _openai, "/v1/messages": _anthropic, "/api/chat": _ollama}
