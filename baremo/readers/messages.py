"""Reads one message, in Baremo's own fields or as OpenAI or Anthropic write it."""

from typing import Any
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from baremo.readers import values
from baremo.readers.values import BadRow, Record
from baremo.text import to_json
from baremo.transcript import Message, ToolCall

_PLAIN_KEYS = frozenset(("role", "text", "content", "sent_at", "id", "message_id", "conversation_id"))
_ATTACHMENTS = ("image", "image_url", "input_image", "document", "file", "input_file", "input_audio")
# A model's private thinking reaches no visitor, so it is no part of the conversation.
_PRIVATE = ("thinking", "redacted_thinking", "reasoning")


def read_messages(record: Record, zone: ZoneInfo, tool_names: dict[str, str], id_key: str) -> list[Message]:
    """One message, or several where it carries tool results or files. Updates `tool_names`, by call id."""
    content = record.get("text")
    if content is None:
        content = record.get("content") or record.get("refusal")
    blocks = content if isinstance(content, list) else None
    message = Message(
        values.identifier(record, id_key) or "",
        values.role(record),
        "" if blocks is not None else _as_text(content),
        values.moment(record, "sent_at", zone),
    )
    if not _PLAIN_KEYS.issuperset(record):
        message = _with_optional_fields(message, record, tool_names)
    messages = [message] if blocks is None else _split_blocks(message, blocks, tool_names)
    for part in messages:
        for call in part.tool_calls or ():
            if call.id:
                tool_names[call.id] = call.name
    return messages


def _with_optional_fields(message: Message, record: Record, tool_names: dict[str, str]) -> Message:
    calls = values.nested(record, "tool_calls", list)
    call_id = values.label(record, "tool_call_id")
    tool_name = values.label(record, "name") or tool_names.get(call_id or "")
    return replace(
        message,
        step=values.label(record, "step"),
        file=values.label(record, "file"),
        tool_calls=tuple(map(_tool_call, calls)) if calls else None,
        tool_name=tool_name if message.role == "tool" else None,
        tool_call_id=call_id,
        failed=bool(values.flag(record, "failed")),
        author_agent=values.identifier(record, "author_agent"),
    )


def _split_blocks(message: Message, blocks: list[Any], tool_names: dict[str, str]) -> list[Message]:
    texts, calls, results, files = [], list(message.tool_calls or ()), [], []
    for block in blocks:
        kind = str(block.get("type")) if isinstance(block, dict) else ""
        if kind.endswith("tool_use"):
            calls.append(_tool_call(block))
        elif kind.endswith("tool_result"):
            # Anthropic sends these in the user's turn, but they are not the visitor's words.
            call_id = values.label(block, "tool_use_id")
            text = ("Error: " if block.get("is_error") else "") + _block_text(block.get("content"))
            name = tool_names.get(call_id or "")
            results.append(Message("", "tool", text, message.stated_at, tool_name=name, tool_call_id=call_id))
        elif kind in _ATTACHMENTS:
            files.append(replace(message, file=_file_name(block), tool_calls=None))
        elif kind not in _PRIVATE:
            texts.append(_block_text(block))
    own = replace(message, text="\n".join(texts), tool_calls=tuple(calls) or None)
    spoken = [own] if texts or calls or not (results or files) else []
    parts = spoken + results + files if message.role == "agent" else results + spoken + files
    return [
        replace(part, id=f"{message.id}#{position}" if message.id and position else message.id)
        for position, part in enumerate(parts)
    ]


def _block_text(block: Any) -> str:
    if isinstance(block, list):
        return "\n".join(map(_block_text, block))
    if isinstance(block, dict):
        if block.get("type") in _ATTACHMENTS:
            return f"[{_file_name(block)}]"
        return _as_text(block.get("text", block.get("refusal", block)))
    return _as_text(block)


def _file_name(block: Record) -> str:
    """The name or link of an attachment, and never its inline data."""
    kind = block["type"]
    source = block.get(kind) or block.get("source") or block
    source = source if isinstance(source, dict) else {"url": source}
    name = source.get("filename") or block.get("title") or source.get("url")
    usable = isinstance(name, str) and not name.startswith("data:")
    return str(name if usable else kind.removeprefix("input_").removesuffix("_url"))


def _tool_call(call: Any) -> ToolCall:
    function = call.get("function") or call.get("custom") or call if isinstance(call, dict) else None
    name = values.label(function, "name") if isinstance(function, dict) else None
    if not name or not isinstance(function, dict):
        raise BadRow('a tool call has no name; write it as {"name": ..., "arguments": ...}')
    return ToolCall(name, _as_text(function.get("arguments", function.get("input"))), values.label(call, "id"))


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else to_json(value)
