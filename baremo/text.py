"""Small operations on text that several rules share."""

import hashlib
import json
import re
from typing import Any

import msgspec

# Postgres stores neither NUL nor half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(value: Any) -> Any:
    """The same text or JSON value, without the characters that Postgres refuses."""
    if isinstance(value, str):
        return _UNSTORABLE.sub(lambda match: "" if match[0] == "\x00" else "\ufffd", value)
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    return value


def parse_json(text: str) -> Any:
    """Parse JSON into storable values. Raises ValueError."""
    try:
        if "\\u0000" not in text:
            return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        pass  # The standard parser is slower, but takes lone surrogates and says where a fault is.
    try:
        return storable(json.loads(text))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def to_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def digest(*parts: Any) -> str:
    """A short, stable fingerprint of JSON-like values."""
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()[:24]


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
