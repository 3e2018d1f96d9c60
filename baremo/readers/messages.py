"""Reads one message, in Baremo's own fields or as OpenAI, Anthropic, Gemini or OpenTelemetry write it."""

from typing import Any

from msgspec.structs import replace

from baremo.readers import values
from baremo.readers.limits import MAX_MESSAGE_CHARS
from baremo.readers.reading import Reading
from baremo.readers.values import IN_A_SOURCE, BadRow, Record
from baremo.text import keyword, to_json
from baremo.transcript import Message, ToolCall

CONTENT_KEYS = ("text", "content", "parts", "refusal", "step", "file", "tool_calls", "function_call")
_OPTIONAL_KEYS = frozenset(
    ("step", "file", "tool_calls", "function_call", "tool_call_id", "tool_name", "name", "failed", "author_agent")
)
_ATTACHMENTS = (
    *("image", "image_url", "input_image", "document", "file", "input_file", "input_audio"),
    *("blob", "uri", "inline_data", "file_data"),
)
# A model's private thinking reaches no visitor, so it is no part of the conversation.
_PRIVATE = ("thinking", "reasoning", "thought")
# Gemini's parts have no type, and are known by their key.
_GEMINI_PARTS = ("thought", "function_call", "function_response", "inline_data", "file_data")


def read_messages(record: Record, reading: Reading, tool_names: dict[str, str], id_key: str) -> list[Message]:
    """One message, several where it carries tool results or files, or none. Updates `tool_names`, by call id."""
    if "role" not in record and "type" in record:
        record = _from_item(record)
    if ("private" in record and values.flag(record, "private")) or (role := reading.mapping.role(record)) == "ignore":
        return []
    content = record.get("text")
    if content is None:
        content = _other_content(record)
    blocks = content if isinstance(content, list) else None
    message = Message(
        (id_key in record and values.identifier(record, id_key)) or "",
        role,
        "" if blocks is not None else as_text(content),
        reading.moment(record) if "sent_at" in record else None,
    )
    if not _OPTIONAL_KEYS.isdisjoint(record) and any(map(record.get, _OPTIONAL_KEYS)):
        message = _with_optional_fields(message, record, tool_names)
    if blocks is None and not message.tool_calls and len(message.text) <= MAX_MESSAGE_CHARS:
        return [message]
    messages = [message] if blocks is None else _split_blocks(message, blocks, tool_names)
    for part in messages:
        size = len(part.text)
        for call in part.tool_calls or ():
            size += len(call.arguments)
            if call.id:
                tool_names[call.id] = call.name
        if size > MAX_MESSAGE_CHARS:
            raise BadRow(f"the message is longer than the limit of {MAX_MESSAGE_CHARS:,} characters; shorten it")
    return messages


def as_text(value: Any) -> str:
    return values.composed(value) if isinstance(value, str) else "" if value is None else to_json(value)


def _other_content(record: Record) -> Any:
    content = record.get("content")
    if content in (None, ""):
        content = record.get("parts") or record.get("refusal")
    if content is None and record.keys().isdisjoint(CONTENT_KEYS):
        raise BadRow(f"`text` is missing; give it, or add its name under `columns` {IN_A_SOURCE}")
    return content


def _from_item(item: Record) -> Record:
    """An item of OpenAI's Responses API that is not a message: a tool call, its output, or reasoning."""
    kind, call_id = str(item["type"]), item.get("call_id")
    if kind.endswith("_call_output"):
        return item | {"role": "tool", "content": _block_text(item.get("output")), "tool_call_id": call_id}
    if kind.endswith("_call"):
        arguments = item.get("arguments", item.get("input", item.get("action", item.get("queries"))))
        call = {"id": call_id, "name": item.get("name") or kind.removesuffix("_call"), "arguments": arguments}
        return item | {"role": "agent", "tool_calls": [call]}
    return {"private": True} if kind in ("reasoning", "mcp_list_tools", "item_reference") else item


def _with_optional_fields(message: Message, record: Record, tool_names: dict[str, str]) -> Message:
    calls = values.nested(record, "tool_calls", list)
    if not calls and (legacy := values.nested(record, "function_call", dict)):
        calls = [legacy]
    call_id = values.label(record, "tool_call_id")
    tool_name = values.label(record, "tool_name") or values.label(record, "name") or tool_names.get(call_id or "")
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
    for kind, block in map(_typed, blocks):
        if kind.endswith(("tool_use", "tool_call", "function_call")):
            calls.append(_tool_call(block))
        elif kind.endswith(("tool_result", "tool_call_response", "function_response")):
            # Anthropic and Gemini send these in the user's turn, but they are not the visitor's words.
            results.append(_tool_result(block, message, tool_names))
        elif kind in _ATTACHMENTS:
            files.append(replace(message, file=_file_name(kind, block), tool_calls=None))
        elif not any(word in kind.lower() for word in _PRIVATE):
            texts.append(_block_text(block))
    own = replace(message, text="\n".join(texts), tool_calls=tuple(calls) or None)
    spoken = [own] if texts or calls or not (results or files) else []
    parts = spoken + results + files if message.role == "agent" else results + spoken + files
    return [
        replace(part, id=f"{message.id}#{position}" if message.id and position else message.id)
        for position, part in enumerate(parts)
    ]


def _typed(block: Any) -> tuple[str, Any]:
    if not isinstance(block, dict):
        return "", block
    if "type" in block:
        return str(block["type"]).replace("-", "_"), block
    given = {keyword(key): value for key, value in block.items() if value}
    kind = next((kind for kind in _GEMINI_PARTS if kind in given), "")
    return kind, values.inner(given, kind) or block


def _tool_result(block: Record, message: Message, tool_names: dict[str, str]) -> Message:
    call_id = values.label(block, "tool_use_id") or values.label(block, "id") or values.label(block, "toolCallId")
    result = next((block[key] for key in ("content", "response", "result", "output") if key in block), None)
    text = ("Error: " if block.get("is_error") else "") + _block_text(result)
    name = values.label(block, "name") or values.label(block, "toolName") or tool_names.get(call_id or "")
    return Message("", "tool", text, message.stated_at, tool_name=name, tool_call_id=call_id)


def _block_text(block: Any) -> str:
    if isinstance(block, list):
        return "\n".join(map(_block_text, block))
    if isinstance(block, dict):
        kind = str(block.get("type"))
        if kind in _ATTACHMENTS:
            return f"[{_file_name(kind, block)}]"
        # An object with no type is a tool's own data, unless text is all that it holds.
        if "type" in block or sum(value is not None for value in block.values()) == 1:
            return as_text(block.get("text", block.get("refusal", block.get("content") if kind == "text" else block)))
    return as_text(block)


def _file_name(kind: str, block: Record) -> str:
    """The name or link of an attachment, and never its inline data."""
    source = block.get(kind) or block.get("source") or block
    source = source if isinstance(source, dict) else {"url": source}
    name = source.get("filename") or block.get("title") or source.get("url") or source.get("file_uri")
    usable = isinstance(name, str) and not name.startswith("data:") and len(name) <= 4000
    return str(name if usable else kind.removeprefix("input_").removesuffix("_url"))


def _tool_call(call: Any) -> ToolCall:
    function = call.get("function") or call.get("custom") or call if isinstance(call, dict) else None
    name = values.label(function, "name") or values.label(function, "toolName") if isinstance(function, dict) else None
    if not name or not isinstance(function, dict):
        raise BadRow('a tool call has no name; write it as {"name": ..., "arguments": ...}')
    arguments = function.get("arguments", function.get("input", function.get("args")))
    return ToolCall(name, as_text(arguments), values.label(call, "id") or values.label(call, "toolCallId"))
