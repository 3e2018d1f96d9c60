"""Finds the messages in what tracing records as a step's input and output, which each framework writes its own way."""

import re
from datetime import UTC
from typing import Any

from baremo.readers.mapping import OWN_NAMES
from baremo.readers.messages import read_messages
from baremo.readers.reading import Reading
from baremo.readers.times import settle_order
from baremo.readers.values import BadRow, Record, inner, unpacked
from baremo.text import to_json
from baremo.transcript import Message

_READING = Reading(OWN_NAMES, UTC, lambda date: settle_order(date, ()))
_KEYS = {
    "user": ("messages", "contents", "input", "prompt", "message", "query", "question", "text", "content", "args"),
    "assistant": (
        *("choices", "candidates", "messages", "output", "message", "response", "answer", "reply", "text", "content"),
    ),
}
_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}
_MESSAGE_KEYS = ("role", "content", "parts", "refusal", "tool_calls", "function_call", "tool_call_id", "name")
# Once a prompt is one string, a visitor's line that starts with "assistant:" cannot be told from the assistant's.
_FLATTENED = re.compile(r"(system|developer|user): |role='")


def input_messages(payload: Any) -> list[Message]:
    payload = _unpacked(payload)
    # A lone `content` names no speaker, and some frameworks fill it with a placeholder.
    is_placeholder = isinstance(payload, dict) and payload.keys() == {"content"}
    return _read([*_instructions(payload), *([] if is_placeholder else _items(payload, "user"))])


def output_messages(payload: Any) -> list[Message]:
    """What the agent added. A graph's output repeats the whole conversation before that."""
    messages = _read(_items(_unpacked(payload), "assistant"))
    last_visitor = max((position for position, m in enumerate(messages, 1) if m.role == "visitor"), default=0)
    return [message for message in messages[last_visitor:] if message.role != "system"]


def structured_output(payload: Any) -> str | None:
    """An object with an application's own keys, in which nothing says which part is the reply."""
    payload = unpacked(payload)
    known = (*_KEYS["assistant"], *_MESSAGE_KEYS, "type")
    return to_json(payload) if isinstance(payload, dict) and payload and payload.keys().isdisjoint(known) else None


def response_instructions(payload: Any) -> list[Message]:
    """OpenAI's Responses API gives the instructions back with the output."""
    return _read(_instructions(unpacked(payload)))


def _unpacked(payload: Any) -> Any:
    """Exports give a message such as "2", a choice from a menu, as a number."""
    return str(payload) if type(payload) in (int, float) else unpacked(payload)


def _instructions(payload: Any) -> list[Record]:
    if not isinstance(payload, dict):
        return []
    holders = (payload, inner(payload, "config"))
    keys = ("system", "instructions", "system_instruction", "systemInstruction")
    found = next(filter(None, (holder.get(key) for holder in holders for key in keys)), None)
    return [{"role": "system", "content": found.get("parts") if isinstance(found, dict) else found}] if found else []


def _items(value: Any, role: str) -> list[Record]:
    if isinstance(value, str):
        is_unusable = value.strip() in ("", "null", "None") or (role == "user" and _FLATTENED.match(value))
        return [] if is_unusable else [{"role": role, "content": value}]
    if isinstance(value, list):
        return [item for part in value for item in _items(part, role)]
    if not isinstance(value, dict):
        return []
    if "lc" in value and isinstance(value.get("id"), list) and value["id"]:  # A serialised LangChain class.
        value = inner(value, "kwargs") | {"type": str(value["id"][-1]).partition("Message")[0].lower()}
    kind = str(value.get("type"))
    if value.get("role") or kind in _LANGCHAIN_ROLES:
        return _message(value, str(value.get("role") or _LANGCHAIN_ROLES[kind]))
    if kind.endswith(("_call", "_call_output")):
        return [{key: item for key, item in value.items() if key not in ("id", "role")}]
    if kind in ("reasoning", "thinking"):
        return []
    for key in _KEYS[role]:
        part = value.get(key)
        if key in ("choices", "candidates") and isinstance(part, list):
            part = part[:1]
        elif key == "args" and not (isinstance(part, list) and len(part) == 1):
            continue  # Nothing says which of a function's arguments is the visitor's.
        if items := _items(part, role):
            return items
    return []


def _message(value: Record, role: str) -> list[Record]:
    extras = inner(value, "additional_kwargs")
    message = {key: value.get(key) or extras.get(key) for key in _MESSAGE_KEYS}
    if role == "tool" and inner(message, "content").get("type") == "function":
        return []  # LangChain lists the tools on offer as if they were messages.
    role = _LANGCHAIN_ROLES.get(role, role)
    if OWN_NAMES.known_role(role) is None:
        if "additional_kwargs" not in value:
            raise BadRow(f"a message has the role {role[:60]!r}, which no model's API has; record it as one that does")
        message["name"], role = role, "tool"  # LangChain for JavaScript puts the tool's name there.
    if isinstance(content := message["content"], str) and content.startswith('[{"type"'):
        message["content"] = unpacked(content)
    return [message | {"role": role}]


def _read(items: list[Record]) -> list[Message]:
    tool_names: dict[str, str] = {}
    messages = [message for item in items for message in read_messages(item, _READING, tool_names, "message_id")]
    return [m for m in messages if m.text.strip() or m.file or m.tool_calls or m.role == "tool"]
