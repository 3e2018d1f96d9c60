"""The two shapes of a record: one message, or one whole conversation."""

from zoneinfo import ZoneInfo

from baremo.merging import Excerpt
from baremo.readers import values
from baremo.readers.messages import read_messages
from baremo.readers.placement import Placement
from baremo.readers.values import BadRow, Record
from baremo.text import digest
from baremo.transcript import Details, Message

_DETAIL_KEYS = frozenset(Details.__struct_fields__)


def read_record(line: int, record: Record, placement: Placement) -> Excerpt:
    agent = values.label(record, "agent")
    workspace = placement.workspace_of(values.label(record, "workspace"), agent)
    zone = placement.settings.workspaces[workspace].zone
    excerpt = Excerpt(line, workspace, "", agent, [], _details(record), ends=bool(values.flag(record, "ended")))
    if "messages" in record:
        _read_conversation(excerpt, record, zone)
    else:
        _read_row(excerpt, record, zone)
    return excerpt


def _read_row(excerpt: Excerpt, record: Record, zone: ZoneInfo) -> None:
    conversation_id = values.identifier(record, "conversation_id")
    if conversation_id is None:
        raise BadRow("`conversation_id` is missing; give it, or a whole conversation under `messages`")
    excerpt.conversation_id = conversation_id
    if excerpt.ends:
        excerpt.ends_at = values.moment(record, "sent_at", zone)
        if not any(record.get(key) for key in ("text", "content", "step", "file", "tool_calls")):
            return  # Only a marker.
    excerpt.messages = read_messages(record, zone, {}, id_key="message_id")


def _read_conversation(excerpt: Excerpt, record: Record, zone: ZoneInfo) -> None:
    items = values.nested(record, "messages", list)
    if not items:
        raise BadRow("`messages` is empty; give at least one message")
    tool_names: dict[str, str] = {}
    messages: list[Message] = []
    if record.get("system"):  # Anthropic keeps the system prompt beside the messages.
        messages += read_messages({"role": "system", "content": record["system"]}, zone, tool_names, "id")
    for position, item in enumerate(items, 1):
        try:
            if not isinstance(item, dict):
                raise BadRow("it is not an object with `role` and `content`")
            messages += read_messages(item, zone, tool_names, "message_id" if "message_id" in item else "id")
            if "ended" in item and values.flag(item, "ended") and not excerpt.ends:
                excerpt.ends, excerpt.ends_at = True, values.moment(item, "sent_at", zone)
        except BadRow as fault:
            raise BadRow(f"message {position}: {fault}") from None
    excerpt.messages, excerpt.is_whole = messages, True
    excerpt.conversation_id = (
        values.identifier(record, "conversation_id")
        or values.identifier(record, "id")
        or digest([(message.stated_at, message.content) for message in messages])
    )


def _details(record: Record) -> Details | None:
    if _DETAIL_KEYS.isdisjoint(record):
        return None
    return Details(
        visitor_id=values.identifier(record, "visitor_id"),
        visitor_name=values.label(record, "visitor_name"),
        channel=values.identifier(record, "channel"),
        url=values.label(record, "url"),
        is_test=values.flag(record, "is_test"),
        metadata=values.nested(record, "metadata", dict),
    )
