"""Anthropic's Messages API."""

from typing import Any

import anthropic
import msgspec

from baremo.calls import Json, Outcome, Reply, Request
from baremo.prices import Usage
from baremo.text import parse_json
from resources.judges.errors import connection_reply, status_reply
from resources.judges.profile import CONNECT_SECONDS, Profile

_STOPS = {
    "max_tokens": Outcome.TRUNCATED,
    "refusal": Outcome.REFUSED,
    "model_context_window_exceeded": Outcome.TOO_LONG,
}


class AnthropicMessages:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.client = anthropic.AsyncAnthropic(**client_options(profile), http_client=anthropic.DefaultAioHttpClient())
        self._url = f"{str(self.client.base_url).rstrip('/')}/v1/messages"  # The SDK would join them for each call.

    async def ask(self, request: Request) -> Reply:
        body = msgspec.json.encode(message_body(self.profile, request))
        try:
            raw = await self.client.post(self._url, cast_to=bytes, content=body)
        except anthropic.APIStatusError as error:
            return status_reply(error.status_code, error.body, error.response.headers)
        except anthropic.APIConnectionError as error:
            return connection_reply(error)
        return read_message(parse_json(raw.decode(errors="replace")))

    async def close(self) -> None:
        await self.client.close()


def client_options(profile: Profile) -> Json:
    address = profile.settings.base_url
    return {
        "api_key": profile.key or "none",
        "base_url": address and address.rstrip("/").removesuffix("/v1"),
        "timeout": anthropic.Timeout(profile.settings.timeout_seconds, connect=CONNECT_SECONDS),
        "max_retries": 0,  # The engine retries, so that every call enters the ledger.
        "open_telemetry": False,
    }


def message_body(profile: Profile, request: Request) -> Json:
    output: Json = {"format": {"type": "json_schema", "schema": _without_bounds(request.schema)}}
    if effort := profile.settings.effort:
        output["effort"] = "low" if effort == "none" else effort  # Anthropic has no lower level.
    return {
        "model": profile.settings.model,
        "max_tokens": request.max_output_tokens,
        "system": [_cached(request.system)] if request.cache_system else request.system,
        "messages": [{"role": "user", "content": _with_images(request) if request.images else request.user}],
        "output_config": output,
    }


def read_message(response: Json) -> Reply:
    counts = response["usage"]
    read, written = (int(counts.get(f"cache_{kind}_input_tokens") or 0) for kind in ("read", "creation"))
    # Anthropic's input count leaves cached tokens out.
    usage = Usage(int(counts["input_tokens"]) + read + written, int(counts["output_tokens"]), read, written)
    stop = response["stop_reason"]
    if stop != "end_turn":
        return Reply(_STOPS.get(stop, Outcome.INVALID), f"The judge stopped with {stop}.", usage)
    return Reply(Outcome.ANSWERED, "".join(b["text"] for b in response["content"] if b["type"] == "text"), usage)


def _cached(text: str) -> Json:
    return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}


def _with_images(request: Request) -> list[Json]:
    parts: list[Json] = []
    for caption, jpeg in request.images:
        source = {"type": "base64", "media_type": "image/jpeg", "data": jpeg}
        parts += [{"type": "text", "text": caption}, {"type": "image", "source": source}]
    return [*parts, {"type": "text", "text": request.user}]


def _without_bounds(schema: Any) -> Any:
    """Anthropic rejects numeric bounds. The prompt states them, and the answer is checked against them."""
    if isinstance(schema, list):
        return [_without_bounds(item) if isinstance(item, dict) else item for item in schema]
    if not isinstance(schema, dict):
        return schema
    is_number = schema.get("type") in ("integer", "number")
    return {
        key: value if isinstance(value, str) else _without_bounds(value)
        for key, value in schema.items()
        if not (is_number and key in ("minimum", "maximum"))
    }
