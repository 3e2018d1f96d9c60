"""Small operations on text that several rules share."""

import gc
import hashlib
import json
import re
import unicodedata
from typing import Any

import msgspec

# Postgres stores neither NUL nor half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

MAX_NESTING = 100
TOO_DEEP = f"it is nested too deeply: the limit is {MAX_NESTING} levels"
# pandas writes a missing value as NaN.
LENIENT_JSON = json.JSONDecoder(parse_constant=lambda _: None)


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
            return _within_nesting(msgspec.json.decode(text), text)
    except msgspec.DecodeError, UnicodeError, RecursionError:
        pass  # The standard parser is slower, but takes lone surrogates and says where a fault is.
    try:
        return storable(_within_nesting(LENIENT_JSON.decode(text), text))
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def _within_nesting(value: Any, text: str) -> Any:
    if len(text) <= 2 * MAX_NESTING:
        return value
    level = [value]
    for _ in range(MAX_NESTING):
        if not (level := gc.get_referents(*level)):  # What its lists and objects hold, with no loop in Python.
            return value
    if any(isinstance(item, dict | list) for item in level):
        raise ValueError(TOO_DEEP)
    return value


def to_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def digest(*parts: Any) -> str:
    """A short, stable fingerprint of JSON-like values."""
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()[:24]


def keyword(name: str) -> str:
    """A column name or keyword without its case, accents and spacing: "ID Conversación" is id_conversacion."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", plain).casefold()))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def usd(amount: float) -> str:
    return f"{amount:,.2f} USD" if amount >= 1 or amount == 0 else f"{amount:.4f} USD"
