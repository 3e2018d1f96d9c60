"""Reads and writes conversations with their messages, in bulk."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import msgspec
from msgspec.structs import asdict, astuple
from psycopg.types.json import Json

from baremo.transcript import Conversation, Details, Message, ToolCall, Turn
from warehouse.connection import Connection, Row, column, next_ids, rows

_MESSAGE_COLUMNS = {
    "conversation_key": "bigint",
    "message_number": "integer",
    "sent_at": "timestamptz",
    "message_id": "text",
    "role": "text",
    "text": "text",
    "stated_at": "timestamptz",
    "step": "text",
    "file": "text",
    "tool_calls": "jsonb",
    "tool_name": "text",
    "tool_call_id": "text",
    "failed": "boolean",
    "author_agent": "text",
}
# One look-up for each id, with the workspace hidden in a subquery. A load outgrows the planner's statistics, and
# given the plain condition it may scan the whole workspace for every batch.
KEYS_OF_IDS = """
    select conversation_key from unnest(%(ids)b::text[]) as wanted, lateral (
        select conversation_key from baremo_raw.conversations
        where workspace = (select %(workspace)s) and conversation_id = wanted limit 1
    ) as found
"""
_RECORDS = "json_populate_recordset(null::baremo_raw.conversations, %s)"


def lock_known(connection: Connection, workspace: str, ids: list[str]) -> list[int]:
    """The keys of those that are stored, which no other load can change until this one commits."""
    query = f"""
        select conversation_key from baremo_raw.conversations
        where conversation_key = any(array({KEYS_OF_IDS})) order by conversation_id for no key update
    """
    return column(connection, query, {"workspace": workspace, "ids": ids})


def keys_of(connection: Connection, conversation_id: str, workspace: str | None) -> list[int]:
    return column(
        connection,
        """
        select conversation_key from baremo_raw.conversations
        where conversation_id = %s
          and workspace = any(array(select name from baremo_raw.workspaces where name = coalesce(%s, name)))
        order by workspace
        """,
        [conversation_id, workspace],
    )


def new_keys(connection: Connection, count: int) -> list[int]:
    return next_ids(connection, "baremo_raw.conversations", "conversation_key", count)


def read_conversations(connection: Connection, keys: Collection[int]) -> dict[int, Conversation]:
    if not keys:
        return {}
    turns: dict[int, list[Turn]] = defaultdict(list)
    query = f"select {', '.join(_MESSAGE_COLUMNS)} from baremo_raw.messages where conversation_key = any(%b::bigint[])"
    for key, number, sent_at, *fields in connection.execute(query, [list(keys)], binary=True).fetchall():
        message = Message(*fields)
        if message.tool_calls:
            calls = msgspec.convert(message.tool_calls, tuple[ToolCall, ...])
            message = msgspec.structs.replace(message, tool_calls=calls)
        turns[key].append(Turn(number, sent_at, message))
    query = """
        select *, exists (
            select from baremo_raw.rejected_rows as lost
            where lost.conversation_id in (c.conversation_id, c.thread_id)
              and lost.workspace = c.workspace and not lost.is_accepted
        ) as has_lost_rows
        from baremo_raw.conversations as c where conversation_key = any(%b::bigint[])
    """
    return {
        row["conversation_key"]: Conversation(
            key=row["conversation_key"],
            workspace=row["workspace"],
            id=row["conversation_id"],
            agent=row["agent"],
            first_loaded_at=row["first_loaded_at"],
            loaded_version=row["loaded_version"],
            details=msgspec.convert(row, Details),
            turns=tuple(sorted(turns[row["conversation_key"]], key=lambda turn: turn.number)),
            end_marker_at=row["end_marker_at"],
            is_history=row["is_history"],
            thread_id=row["thread_id"],
            has_lost_rows=row["has_lost_rows"],
            is_expired=row["is_expired"],
        )
        for row in rows(connection, query, [list(keys)])
    }


def create(connection: Connection, new: list[Conversation]) -> bool:
    """Add the conversations' own rows. Adds none, and is false, if another load has stored one of their ids.

    A savepoint would do, but a long load's thousands of them would slow every other session.
    """
    if not new:
        return True
    query = f"""
        insert into baremo_raw.conversations select * from {_RECORDS}
        on conflict (workspace, conversation_id) do nothing
    """
    if connection.execute(query, [Json(list(map(_record, new)))]).rowcount == len(new):
        return True
    query = "delete from baremo_raw.conversations where conversation_key = any(%b::bigint[])"
    connection.execute(query, [[conversation.key for conversation in new]])
    return False


def write_changes(connection: Connection, changed: Collection[Conversation], stored: dict[int, Conversation]) -> None:
    """Write what differs from the stored conversations. The others have just been created."""
    if not changed:
        return
    if edited := [conversation for conversation in changed if conversation.key in stored]:
        records = list(map(_record, edited))
        updates = ", ".join(f"{name} = new.{name}" for name in list(records[0])[4:])
        connection.execute(
            f"""
            update baremo_raw.conversations as c set {updates} from {_RECORDS} as new
            where c.conversation_key = new.conversation_key and c.conversation_key = any(%b::bigint[])
            """,
            [Json(records), [conversation.key for conversation in edited]],
        )
    outdated: list[tuple[int, str]] = []
    fresh: list[tuple[int, Iterable[Turn]]] = []
    for conversation in changed:
        key, turns = conversation.key, conversation.turns
        if key in stored:
            before = set(stored[key].turns)
            outdated += [(key, turn.message.id) for turn in before.difference(turns)]
            turns = tuple(turn for turn in turns if turn not in before)
        fresh.append((key, turns))
    if outdated:
        connection.execute(
            """
            delete from baremo_raw.messages
            where conversation_key = any(%(keys)b::bigint[])
              and (conversation_key, message_id) in (select * from unnest(%(keys)b::bigint[], %(ids)b::text[]))
            """,
            dict(zip(("keys", "ids"), map(list, zip(*outdated, strict=True)), strict=True)),
        )
    statement = f"copy baremo_raw.messages ({', '.join(_MESSAGE_COLUMNS)}) from stdin (format binary)"
    with connection.cursor().copy(statement) as copy:
        copy.set_types(list(_MESSAGE_COLUMNS.values()))
        for key, new_turns in fresh:
            for turn in new_turns:
                copy.write_row((key, turn.number, turn.sent_at, *astuple(turn.message)))


def any_without_mark(connection: Connection, mark: str) -> bool:
    """Whether any conversation lacks this key in its metadata."""
    query = "select 1 from baremo_raw.conversations where metadata is null or not metadata ? %s limit 1"
    return bool(column(connection, query, [mark]))


def _record(conversation: Conversation) -> Row:
    roles = [turn.message.role for turn in conversation.turns]
    return {
        # These four never change.
        "conversation_key": conversation.key,
        "workspace": conversation.workspace,
        "conversation_id": conversation.id,
        "agent": conversation.agent,
        "thread_id": conversation.thread_id,
        **asdict(conversation.details),
        "first_loaded_at": conversation.first_loaded_at,
        "loaded_version": conversation.loaded_version,
        "end_marker_at": conversation.end_marker_at,
        "is_history": conversation.is_history,
        "is_expired": conversation.is_expired,
        "started_at": conversation.started_at,
        "last_message_at": conversation.last_message_at,
        "times_estimated": conversation.times_estimated,
        "message_count": len(conversation.turns),
        "visitor_messages": roles.count("visitor"),
        "agent_messages": roles.count("agent"),
        "staff_messages": roles.count("staff"),
    }
