"""OpenAI's Chat Completions, and servers that are compatible with it."""

import msgspec
import openai

from baremo.calls import Json, Outcome, Reply, Request
from baremo.prices import Usage
from baremo.text import parse_json
from resources.judges.errors import connection_reply, status_reply
from resources.judges.profile import CONNECT_SECONDS, Profile


class OpenAIChat:
    path = "/chat/completions"

    def __init__(self, profile: Profile, base_url: str | None = None) -> None:
        self.profile = profile
        self.client = openai.AsyncOpenAI(
            api_key=profile.key or "none",
            base_url=base_url or profile.settings.base_url,
            timeout=openai.Timeout(profile.settings.timeout_seconds, connect=CONNECT_SECONDS),
            max_retries=0,  # The engine retries, so that every call enters the ledger.
            http_client=openai.DefaultAioHttpClient(),
        )
        self._url = f"{str(self.client.base_url).rstrip('/')}{self.path}"  # The SDK would join them for each call.

    async def ask(self, request: Request) -> Reply:
        try:
            # `create` would walk the whole schema in Python on every call, at more cost than the call.
            raw = await self.client.post(self._url, cast_to=bytes, content=msgspec.json.encode(self.body(request)))
        except openai.APIStatusError as error:
            return status_reply(error.status_code, error.body, error.response.headers)
        except openai.APIConnectionError as error:
            return connection_reply(error)
        return self.read(parse_json(raw.decode(errors="replace")), request)

    async def close(self) -> None:
        await self.client.close()

    def body(self, request: Request) -> Json:
        return chat_body(self.profile, request)

    def read(self, response: Json, request: Request) -> Reply:
        reply = read_chat(response)
        return self.cut_off(reply.usage, request) if reply.outcome is Outcome.TRUNCATED else reply

    def cut_off(self, usage: Usage | None, request: Request) -> Reply:
        if usage and usage.output_tokens < request.max_output_tokens and not self.profile.is_native:
            # It stopped short of our limit, so it may have met the server's own: its context is full.
            filled = usage.input_tokens + usage.output_tokens
            if filled % 256 in (0, 255):  # Context sizes are round, and a cut for another cause seldom is.
                return Reply(Outcome.TOO_LONG, "The answer ran out of context.", usage, context_tokens=filled)
        return Reply(Outcome.TRUNCATED, f"The answer was cut off within {request.max_output_tokens:,} tokens.", usage)


def chat_body(profile: Profile, request: Request) -> Json:
    settings = profile.settings
    body: Json = {
        "model": settings.model,
        "messages": [
            {"role": "system", "content": [_cached(request.system)] if request.cache_system else request.system},
            {"role": "user", "content": _with_images(request) if request.images else request.user},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": request.schema},
        },
    }
    if settings.effort:
        body["reasoning_effort"] = settings.effort
    if not profile.is_native:
        return body | {"max_tokens": request.max_output_tokens, "temperature": request.temperature or 0}
    if request.temperature is not None:
        body["temperature"] = request.temperature
    rates = profile.price.rates(0)
    if rates.cache_write > rates.input:
        # Left to itself, the provider would charge extra to cache each transcript, which is read once.
        body["prompt_cache_options"] = {"mode": "explicit"}
    return body | {"max_completion_tokens": request.max_output_tokens, "store": False}


def read_chat(response: Json) -> Reply:
    choice, usage = response["choices"][0], None
    if counts := response.get("usage"):
        cache = counts.get("prompt_tokens_details") or {}
        usage = Usage(
            int(counts["prompt_tokens"]),
            int(counts["completion_tokens"]),
            int(cache.get("cached_tokens") or 0),
            int(cache.get("cache_write_tokens") or 0),
        )
    message, finish = choice["message"], choice.get("finish_reason")
    if message.get("refusal") or finish == "content_filter":
        return Reply(Outcome.REFUSED, "The judge refused to answer.", usage)
    if finish == "length":
        return Reply(Outcome.TRUNCATED, "The answer was cut off.", usage)
    return Reply(Outcome.ANSWERED, str(message.get("content") or ""), usage)


def _cached(text: str) -> Json:
    return {"type": "text", "text": text, "prompt_cache_breakpoint": {"mode": "explicit"}}


def _with_images(request: Request) -> list[Json]:
    parts: list[Json] = [{"type": "text", "text": request.user}]
    for caption, jpeg in request.images:
        address = f"data:image/jpeg;base64,{jpeg}"
        parts += [{"type": "text", "text": caption}, {"type": "image_url", "image_url": {"url": address}}]
    return parts
