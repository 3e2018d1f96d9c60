"""The shapes of a record: one message, a question with its answer, or one whole conversation."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from zoneinfo import ZoneInfo

import msgspec
from msgspec.structs import replace

from baremo.merging import Excerpt, text_digest
from baremo.readers import payloads, values
from baremo.readers.mapping import Mapping
from baremo.readers.messages import CONTENT_KEYS, as_text, read_messages
from baremo.readers.placement import Placement
from baremo.readers.reading import Reading
from baremo.readers.times import OrderOf
from baremo.readers.values import IN_A_SOURCE, BadRow, Record, Rejection
from baremo.text import digest
from baremo.transcript import Details, Message

_PLAIN_KEYS = frozenset(("role", "text", "content", "sent_at", "id", "message_id"))  # These need no renaming.
_DETAIL_KEYS = frozenset(Details.__struct_fields__)
_CONVERSATION_KEYS = _DETAIL_KEYS | {"workspace", "agent", "ended"}
_REPLY_KEYS = ("choices", "response", "output")


class RecordReader:
    def __init__(self, placement: Placement, mapping: Mapping, order_of: OrderOf) -> None:
        self.placement, self.mapping, self.order_of = placement, mapping, order_of
        self._place = lru_cache(maxsize=256)(self._placed)

    def read(self, line: int, original: Record) -> Excerpt | Rejection:
        try:
            record = self.mapping.renamed(original)
            if _CONVERSATION_KEYS.isdisjoint(record):
                workspace, reading = self._place(None, None)
                excerpt = Excerpt(line, workspace, "", None, [])
            else:
                agent = values.label(record, "agent")
                workspace, reading = self._place(values.label(record, "workspace"), agent)
                ends = bool(values.flag(record, "ended"))
                excerpt = Excerpt(line, workspace, "", agent, [], _details(record), ends=ends)
            if _is_conversation(record):
                _read_conversation(excerpt, record, reading)
            elif "question" in record and "answer" in record and "role" not in record:
                _read_pair(excerpt, record, reading)
            else:
                _read_row(excerpt, record, reading)
        except BadRow as fault:
            return self.identified(Rejection.of(line, str(fault), original), original)
        return excerpt

    def identified(self, rejection: Rejection, record: Record) -> Rejection:
        """The rejection with as much as its record still tells of where it belongs."""
        with suppress(BadRow):
            record = self.mapping.renamed(record)
        is_whole = _is_conversation(record)
        text = record.get("text") or record.get("content") or record.get("question")
        return rejection._replace(
            workspace=_if_readable(lambda: self.placement.workspace_of(values.label(record, "workspace"), None))
            or _if_readable(lambda: self._place(None, values.label(record, "agent"))[0]),
            conversation_id=_if_readable(lambda: _conversation_id(record, is_whole)),
            message_id=_if_readable(lambda: values.identifier(record, "message_id")),
            text_digest=text_digest(as_text(text)) if text else None,
            is_whole=is_whole,
        )

    def _placed(self, workspace: str | None, agent: str | None) -> tuple[str, Reading]:
        workspace = self.placement.workspace_of(workspace, agent)
        zone = ZoneInfo(self.placement.source.timezone or self.placement.settings.workspaces[workspace].timezone)
        return workspace, Reading(self.mapping, zone, self.order_of)


def _if_readable(read: Callable[[], str | None]) -> str | None:
    with suppress(BadRow):
        return read()
    return None


def _is_conversation(record: Record) -> bool:
    return "messages" in record and not (record.get("role") and not record["messages"])


def _conversation_id(record: Record, is_whole: bool) -> str | None:
    return values.identifier(record, "conversation_id") or (values.identifier(record, "id") if is_whole else None)


def _content_id(messages: list[Message]) -> str:
    return digest([(message.stated_at, message.content) for message in messages])


def _required_id(record: Record) -> str:
    conversation_id = values.identifier(record, "conversation_id")
    if conversation_id is None:
        raise BadRow(
            "`conversation_id` is missing; give it, or a whole conversation under `messages`"
            + ("" if "conversation_id" in record else f", or add its name under `columns` {IN_A_SOURCE}")
        )
    return conversation_id


def _read_row(excerpt: Excerpt, record: Record, reading: Reading) -> None:
    excerpt.conversation_id = _required_id(record)
    if excerpt.ends:
        excerpt.ends_at = reading.moment(record)
        if not any(map(record.get, CONTENT_KEYS)):
            return  # Only a marker.
    excerpt.messages = read_messages(record, reading, {}, id_key="message_id")


def _read_pair(excerpt: Excerpt, record: Record, reading: Reading) -> None:
    row_id, answered_at = values.identifier(record, "message_id"), reading.moment(record, "answered_at")
    shared = {key: record[key] for key in ("sent_at", "time_of_day", "private") if key in record}
    sides = (("visitor", "question", ("step", "file")), ("agent", "answer", ("tool_calls", "failed", "author_agent")))
    for role, side, keys in sides:
        row = shared | {key: record.get(key) for key in keys} | {"role": role, "text": as_text(record[side])}
        if any(map(row.get, CONTENT_KEYS)):
            for message in read_messages(row, reading.with_own_names(), {}, "message_id"):
                if side == "answer":
                    message = replace(message, id=f"{row_id}#1" if row_id else "")
                    excerpt.messages.append(replace(message, stated_at=answered_at or message.stated_at))
                else:
                    excerpt.messages.append(replace(message, id=row_id or ""))
    excerpt.is_whole = "conversation_id" not in record
    # By its id, a row whose answer is filled in later is still the same conversation.
    excerpt.conversation_id = (row_id or _content_id(excerpt.messages)) if excerpt.is_whole else _required_id(record)


def _read_conversation(excerpt: Excerpt, record: Record, reading: Reading) -> None:
    items = values.nested(record, "messages", list)
    if not items:
        raise BadRow("`messages` is empty; give at least one message")
    tool_names: dict[str, str] = {}
    messages: list[Message] = []
    if record.get("system"):  # Anthropic keeps the system prompt beside the messages.
        messages += read_messages({"role": "system", "content": record["system"]}, reading.with_own_names(), {}, "id")
    for position, item in enumerate(items, 1):
        try:
            if not isinstance(item, dict):
                raise BadRow("it is not an object with `role` and `content`")
            if reading.mapping.columns or not _PLAIN_KEYS.issuperset(item):
                item = reading.mapping.renamed(item)
            messages += read_messages(item, reading, tool_names, "message_id" if "message_id" in item else "id")
            if "ended" in item and values.flag(item, "ended") and not excerpt.ends:
                excerpt.ends, excerpt.ends_at = True, reading.moment(item)
        except BadRow as fault:
            raise BadRow(f"message {position}: {fault}") from None
    # A logged request has its reply beside it.
    if messages and messages[-1].role != "agent" and (reply := {k: record[k] for k in _REPLY_KEYS if k in record}):
        messages += payloads.output_messages(reply)
    excerpt.messages, excerpt.is_whole = _without_shared_ids(messages), True
    excerpt.conversation_id = _conversation_id(record, is_whole=True) or _content_id(messages)


def _without_shared_ids(messages: list[Message]) -> list[Message]:
    """One reply logged in pieces gives each the same id. Within a transcript they are not edits of one another."""
    first = {message.id: message for message in reversed(messages) if message.id}
    if len(first) in (0, len(messages)):
        return messages
    return [m if not m.id or first[m.id].content == m.content else replace(m, id="") for m in messages]


def _details(record: Record) -> Details | None:
    if _DETAIL_KEYS.isdisjoint(record):
        return None
    return Details(
        visitor_id=values.identifier(record, "visitor_id"),
        visitor_name=values.label(record, "visitor_name"),
        channel=values.identifier(record, "channel"),
        url=values.label(record, "url"),
        is_test=values.flag(record, "is_test"),
        metadata=_metadata(record),
    )


def _metadata(record: Record) -> Record | None:
    metadata: Record | None = values.nested(record, "metadata", dict)
    try:
        msgspec.msgpack.encode(metadata)
    except OverflowError:
        raise BadRow("`metadata` has a whole number of more than 64 bits; write it as text") from None
    return metadata
