"""Sorts a provider's errors by what should happen next."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from baremo.calls import Outcome, Reply
from baremo.prices import Usage
from baremo.text import shorten, storable

# What reading an answer of the wrong shape raises.
MISREAD = (ValueError, LookupError, TypeError, AttributeError)
NOT_THIS_API = Reply(Outcome.UNAVAILABLE, "The server's answer is not this API's. Check `base_url`.", None)
TIMED_OUT = Reply(Outcome.UNAVAILABLE, "No whole answer within `timeout_seconds`.", None, timed_out=True)
LOST = Reply(Outcome.UNAVAILABLE, "The provider has no result for this call of its batch.", None)

_NO_MONEY = re.compile(r"insufficient_quota|credit.balance|spend_limit|usage_limit_exceeded", re.I)
_TOO_LONG = re.compile(
    r"context.length.exceeded|exceed_context_size|prompt is too long|maximum context length"
    r"|(exceeds?|longer than) the (available )?context",
    re.I,
)
_NO_IMAGES = re.compile(r"image input is not supported|required for image input|not support (image|multimodal)", re.I)
_CONTEXT_SIZE = re.compile(r"'n_ctx': (\d+)|maximum context length is (\d+)|> (\d+) maximum")


def status_reply(status: int, body: Any, headers: Mapping[str, str]) -> Reply:
    error = body.get("error", body) if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {}
    described = str(error)
    text = f"HTTP {status}: {fields.get('message') or described}"
    if status == 402 or (status in (400, 403, 429) and _NO_MONEY.search(described)):
        return Reply(Outcome.OUT_OF_CREDIT, text)
    if status in (401, 403) or (status == 400 and "api key" in described.lower()):
        return Reply(Outcome.KEY_REJECTED, text)
    if status == 429:
        return Reply(Outcome.RATE_LIMITED, text, retry_after=retry_after(headers))
    if status == 413 or _TOO_LONG.search(described):
        size = _CONTEXT_SIZE.search(described)
        return Reply(Outcome.TOO_LONG, text, context_tokens=int(size[size.lastindex or 0]) if size else None)
    if _NO_IMAGES.search(described):  # Local servers answer this with a 500.
        return Reply(Outcome.REJECTED, text)
    if status in (408, 409) or status >= 500:
        return Reply(Outcome.UNAVAILABLE, text, retry_after=retry_after(headers))
    if "content_filter" in described or "invalid_prompt" in described:
        return Reply(Outcome.REFUSED, text)
    parameter = fields.get("param")
    if status not in (400, 422) or (parameter and not str(parameter).startswith(("messages", "prompt", "input"))):
        return Reply(Outcome.MISCONFIGURED, text)
    return Reply(Outcome.REJECTED, text)


def connection_reply(error: BaseException) -> Reply:
    causes = [error]
    while causes[-1].__cause__ is not None:
        causes.append(causes[-1].__cause__)
    # A request that was sent and never answered may still have been billed.
    never_sent = any(re.search("ClientConnector|ConnectionTimeout", type(cause).__name__) for cause in causes)
    timed_out = not never_sent and "Timeout" in type(error).__name__
    text = f"No answer: {str(causes[-1]) or type(causes[-1]).__name__}"
    return Reply(Outcome.UNAVAILABLE, text, Usage() if never_sent else None, timed_out=timed_out)


def fit_to_store(reply: Reply, key: str | None) -> Reply:
    if reply.outcome is Outcome.ANSWERED:
        return reply
    text = reply.text.replace(key, "[key]") if key else reply.text  # Some servers repeat the key in their errors.
    return replace(reply, text=shorten(storable(text), 300))


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) / per_second) < 86400:
                return seconds
    return None
