"""Describes what a judge must return, and reads what it did return. Nothing is clamped or guessed."""

import re
from collections.abc import Sequence

from baremo.calls import Json
from baremo.text import parse_json, shorten

STRING: Json = {"type": "string"}
STRINGS: Json = {"type": "array", "items": STRING}
_FENCED = re.compile(r"\s*```(?:json)?(.*)```\s*", re.DOTALL)


class InvalidAnswer(Exception):
    """The answer cannot be used. The message is shown to the judge on its next attempt."""


def object_schema(properties: Json, definitions: Json | None = None) -> Json:
    """Every property is required: both providers demand it, and an object cannot skip an item."""
    schema = {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
    return schema | {"$defs": definitions} if definitions else schema


def reference(definition: str) -> Json:
    return {"$ref": f"#/$defs/{definition}"}


def choice_schema(options: Sequence[str]) -> Json:
    return {"type": "string", "enum": list(options)}


def points_schema(highest: int) -> Json:
    return {"anyOf": [{"type": "integer", "minimum": 0, "maximum": highest}, {"type": "null"}]}


def read_object(text: str) -> Json:
    # A server that ignores the schema often wraps the JSON in a code fence.
    fenced = _FENCED.fullmatch(text) if "```" in text[:10] else None
    try:
        answer = parse_json(fenced[1] if fenced else text)
    except ValueError:
        raise InvalidAnswer("the reply is not valid JSON") from None
    if not isinstance(answer, dict):
        raise InvalidAnswer("the reply is not a JSON object")
    return answer


def read_entry(answer: Json, key: str) -> Json:
    entry = answer.get(key)
    if not isinstance(entry, dict):
        raise InvalidAnswer(f"`{key}` must be an object")
    return entry


def read_text(entry: Json, key: str) -> str:
    value = entry.get(key)
    if not isinstance(value, str) or not value.strip():
        raise InvalidAnswer(f"`{key}` must be text, and not empty")
    return value.strip()


def read_texts(entry: Json, key: str) -> list[str]:
    values = entry.get(key)
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise InvalidAnswer(f"`{key}` must be a list of texts")
    return [value.strip() for value in values if value.strip()]


def read_flag(entry: Json, key: str) -> bool:
    value = entry.get(key)
    if not isinstance(value, bool):
        raise InvalidAnswer(f"`{key}` must be true or false")
    return value


def read_choice(entry: Json, key: str, options: Sequence[str]) -> str:
    value = entry.get(key)
    if value in options:
        return str(value)
    spelled = re.sub(r"[\s-]+", "_", str(value).strip().lower())
    if not isinstance(value, str) or spelled not in options:
        raise InvalidAnswer(f"`{key}` must be one of {', '.join(options)}")
    return spelled


def read_points(entry: Json, key: str, highest: int) -> int | None:
    value = entry.get(key)
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float) or value not in range(highest + 1):
        shown = shorten(str(value), 12) if isinstance(value, int | float) else "that"
        raise InvalidAnswer(f"`{key}` must be a whole number from 0 to {highest}, and {shown} is not")
    return int(value)
