"""Intercom's conversations, from its API or its webhooks."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from baremo.readers.formats.helpdesk import content_with, is_named_bot
from baremo.readers.limits import MAX_MESSAGE_CHARS
from baremo.readers.messages import as_text
from baremo.readers.values import BadRow, Record, inner, objects
from baremo.sources import Source
from baremo.text import storable

SIGNATURES = ({"source", "conversation_parts"}, {"source", "contacts", "state"})

_VISITORS = ("user", "lead", "contact")
_TEAMMATES = ("admin", "team")


def translate(conversation: Record, source: Source) -> Iterator[Record]:
    listing = inner(conversation, "conversation_parts")
    if not listing:
        raise BadRow(
            "Intercom's list and search results hold only the opening message; "
            "retrieve each conversation from /conversations/ID"
        )
    opening, parts = inner(conversation, "source"), objects(listing, "conversation_parts")
    contact = next(iter(objects(inner(conversation, "contacts"), "contacts")), {})
    shared = {"conversation_id": conversation.get("id"), "visitor_id": contact.get("id")}
    shared["channel"] = "messenger" if opening.get("type") == "conversation" else opening.get("type")
    # The opening message is numbered apart from the parts, and has no time of its own.
    times = [item["created_at"] for item in (conversation, *parts) if isinstance(item.get("created_at"), int)]
    first = opening | {"id": f"source-{opening.get('id')}", "created_at": min(times, default=None)}
    for part in (first, *parts):
        text = _text(as_text(part.get("body")).strip())
        files = [file.get("url") or file.get("name") for file in objects(part, "attachments")]
        if (text or files) and "note" not in str(part.get("part_type")).split("_"):
            author = inner(part, "author")
            role = _role(author, source)
            yield shared | {
                "message_id": part.get("id"),
                "role": role,
                "text": content_with(text, files),
                "sent_at": part.get("created_at"),
                "visitor_name": author.get("name") if role == "visitor" else None,
            }
    if conversation.get("state") == "closed":
        yield shared | {"ended": True, "sent_at": conversation.get("updated_at")}
    total = listing.get("total_count")
    if isinstance(total, int) and total > len(parts):
        raise BadRow(f"Intercom gave only {len(parts)} of its {total} parts; load the others, or accept the loss")


def _role(author: Record, source: Source) -> object:
    kind = author.get("type")
    if kind in _VISITORS:
        return "visitor"
    if kind == "bot" or author.get("from_ai_agent") or author.get("is_ai_answer") or is_named_bot(author, source):
        return "agent"
    return "staff" if kind in _TEAMMATES else kind


def _text(html: str) -> str:
    """Markdown, which keeps the links, lists and images that a judge may need to see."""
    if "<" not in html or len(html) > MAX_MESSAGE_CHARS:
        return html
    try:
        text = _converter().convert(html)
    except RecursionError:
        raise BadRow("the HTML of a message is nested too deeply; export it with display_as=plaintext") from None
    return str(storable(text.replace("  \n", "\n").strip()))


@cache
def _converter() -> Any:
    from markdownify import MarkdownConverter

    return MarkdownConverter(escape_asterisks=False, escape_underscores=False, bullets="-")
