"""Finds conversations by the id that their source gives them, which `split_after` may have cut into several."""

from collections import defaultdict
from collections.abc import Collection

from baremo.splitting import Part
from warehouse.connection import Connection, column
from warehouse.transcripts import KEYS_OF_IDS

# The workspace is compared in a way that no index serves, which leaves the planner only that of threads.
_OF_SOURCE_IDS = f"""
    conversation_key = any(array(
        {KEYS_OF_IDS}
        union all
        select conversation_key from baremo_raw.conversations
        where thread_id = any(%(ids)b::text[]) and workspace is not distinct from %(workspace)s
    ))
"""


def parts_of(connection: Connection, workspace: str, ids: list[str]) -> dict[str, list[Part]]:
    """A thread that was loaded whole before `split_after` was set counts as its own first part."""
    query = f"""
        select coalesce(thread_id, conversation_id), conversation_id, started_at, last_message_at,
            array(select message_id from baremo_raw.messages as m where m.conversation_key = c.conversation_key)
        from baremo_raw.conversations as c where {_OF_SOURCE_IDS} order by conversation_id
    """
    parts = defaultdict(list)
    for thread, *part in connection.execute(query, {"workspace": workspace, "ids": ids}):
        parts[thread].append(Part(*part))
    return parts


def lock_all(connection: Connection, workspace: str, ids: Collection[str]) -> list[int]:
    query = f"""
        select conversation_key from baremo_raw.conversations where {_OF_SOURCE_IDS}
        order by conversation_id for no key update
    """
    return column(connection, query, {"workspace": workspace, "ids": list(ids)}) if ids else []
