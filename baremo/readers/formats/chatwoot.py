"""Chatwoot's messages, from its API, its webhooks or its database."""

from collections.abc import Iterator

from baremo.merging import REPLY_PART
from baremo.readers.formats.helpdesk import content_with, is_named_bot
from baremo.readers.messages import as_text
from baremo.readers.times import utc_moment
from baremo.readers.values import BadRow, Record, flag, inner, label, objects, shown, unpacked
from baremo.sources import Source
from baremo.text import keyword

SIGNATURES = (
    {"message_type", "content", "private", "created_at"},
    {"message_type", "content", "content_attributes"},
    {"messages", "inbox_id", "meta"},
    {"event", "account"},
    {"event", "conversation", "is_private"},
)

# The API and the database give numbers, and webhooks give names.
_TYPES = {"0": "incoming", "1": "outgoing", "2": "activity", "3": "template"}
_FAILED = ("3", "failed")
_BOTS = ("agent_bot", "captain_assistant")


def translate(record: Record, source: Source) -> Iterator[Record]:
    if "message_type" in record:
        yield from _message(record, inner(record, "conversation"), source)
    elif "messages" in record:
        messages = objects(record, "messages")
        if "event" not in record and "last_non_activity_message" in record and len(messages) <= 1:
            raise BadRow(
                "Chatwoot's conversation list holds only the last message of each; "
                "export /conversations/ID/messages instead"
            )
        for message in messages:
            yield from _message(message, record, source)
    # Its other events, about contacts, inboxes and typing, hold no message.


def _message(message: Record, conversation: Record, source: Source) -> Iterator[Record]:
    kind = label(message, "message_type") or ""
    kind = _TYPES.get(kind, kind)
    if kind not in _TYPES.values():
        raise BadRow(f"Chatwoot's `message_type` is {shown(kind)}; write one of {', '.join(_TYPES.values())}")
    # A webhook gives milliseconds and the API does not, yet both are the same message.
    sent_at = utc_moment(message, "created_at")
    sender = inner(message, "sender") or {"id": message.get("sender_id")}
    visitor = inner(conversation, "meta", "sender") or (sender if kind == "incoming" else {})
    row = {
        "conversation_id": message.get("conversation_id") or conversation.get("display_id") or conversation.get("id"),
        "sent_at": sent_at and sent_at.replace(microsecond=0).isoformat(),
        "ended": conversation.get("status") == "resolved",
        "visitor_id": visitor.get("id"),
        "visitor_name": visitor.get("name"),
        "channel": keyword((label(conversation, "channel") or "").removeprefix("Channel::")),
    }
    role = None if kind == "activity" or flag(message, "private") else _role(kind, message, sender, source)
    files = [a.get("data_url") or a.get("file_type") or "file" for a in objects(message, "attachments")]
    # Buttons, cards and forms are kept apart from the text, and so is what the visitor chose or filled in.
    attributes = _attributes(message)
    offered = [f"- {line}" for line in _lines(attributes.get("items"), "title", "label", "description")]
    said = "\n".join(filter(None, (as_text(message.get("content")), *offered)))
    if role and (said or files):
        text = content_with(said, files)
        yield row | {"message_id": message.get("id"), "role": role, "text": text, "failed": _failed(message)}
        if role != "visitor" and (chosen := _chosen(attributes.get("submitted_values"))):
            yield row | {"message_id": f"{label(message, 'id')}#{REPLY_PART}", "role": "visitor", "text": chosen}
    elif row["ended"]:
        yield row


def _lines(items: object, *keys: str) -> list[str]:
    records = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    lines = (": ".join(as_text(item[key]) for key in keys if item.get(key)) for item in records)
    return list(filter(None, lines))


def _chosen(submitted: object) -> str:
    """A button has a title, and a form's field a name and a value."""
    return "\n".join(_lines(submitted, "title") or _lines(submitted, "name", "value"))


def _role(kind: str, message: Record, sender: Record, source: Source) -> str | None:
    if kind == "incoming":
        return "visitor"
    sender_type = keyword(label(message, "sender_type") or label(sender, "type") or "")
    has_sender = bool(sender_type or sender.get("id"))
    if sender_type in _BOTS or is_named_bot(sender if has_sender else {"name": "nobody"}, source):
        return "agent" if has_sender or not _is_automatic(kind, message) else None
    # With no sender and no rule behind it, someone wrote it outside Chatwoot, such as on the business's phone.
    return None if _is_automatic(kind, message) and not has_sender else "staff"


def _is_automatic(kind: str, message: Record) -> bool:
    """Such as a greeting, an out-of-office notice or a survey, which neither the AI nor a person wrote."""
    return kind == "template" or bool(_attributes(message).get("automation_rule_id"))


def _failed(message: Record) -> bool:
    # A webhook has no status of its own, only that of the conversation's last message.
    copies = [m for m in objects(inner(message, "conversation"), "messages") if m.get("id") == message.get("id")]
    status = next(filter(None, (label(copy, "status") for copy in (message, *copies))), None)
    return status in _FAILED if status else bool(_attributes(message).get("external_error"))


def _attributes(message: Record) -> Record:
    attributes = unpacked(message.get("content_attributes"))
    return attributes if isinstance(attributes, dict) else {}
