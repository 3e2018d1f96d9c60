"""The rows that were set aside. Each holds back its conversation until it is mended or its loss is accepted."""

from collections.abc import Collection

from baremo.losses import Loss
from baremo.readers.values import Rejection
from warehouse.connection import Connection, Row, rows

_STORED = [name for name in Rejection._fields if name != "is_copy"]
# The id of one part of a thread selects the rows of the thread.
_SELECTED = """
    not is_accepted and (%(workspace)s::text is null or workspace = %(workspace)s)
    and (%(id)s::text is null or conversation_id = %(id)s or conversation_id in (
        select thread_id from baremo_raw.conversations
        where conversation_id = %(id)s and workspace = any(array(select name from baremo_raw.workspaces))
    ))
"""


def set_aside(connection: Connection, load_id: int, file: str, rejections: list[Rejection]) -> None:
    if rejections:
        statement = f"copy baremo_raw.rejected_rows (file, load_id, {', '.join(_STORED)}) from stdin"
        with connection.cursor().copy(statement) as copy:
            for rejection in rejections:
                copy.write_row((file, load_id, *rejection[: len(_STORED)]))


def place(connection: Connection, load_id: int, workspace: str, ids: list[str]) -> None:
    """A row whose workspace could not be told belongs where the rest of its conversation went."""
    connection.execute(
        """
        update baremo_raw.rejected_rows set workspace = %s
        where conversation_id = any(%s) and load_id = %s and workspace is null
        """,
        [workspace, ids, load_id],
    )


def drop_unplaced(connection: Connection, load_id: int, file: str) -> None:
    """Drop a file's earlier rejections that no stored conversation waits for. This load found again any that stand."""
    connection.execute(
        """
        delete from baremo_raw.rejected_rows as lost where file = %s and load_id < %s and not exists (
            select from baremo_raw.conversations as c
            where c.workspace = lost.workspace and c.conversation_id = lost.conversation_id
        ) and not exists (
            select from baremo_raw.conversations as c
            where c.thread_id = lost.conversation_id and c.workspace is not distinct from lost.workspace
        )
        """,
        [file, load_id],
    )


def of_conversations(connection: Connection, workspace: str, ids: list[str]) -> list[Loss]:
    query = """
        select rejection_id, load_id, file, conversation_id, message_id, text_digest, is_whole, is_accepted,
            conversation_id || encode(sha256(convert_to(content, 'UTF8')), 'hex')
        from baremo_raw.rejected_rows where conversation_id = any(%b) and workspace = %s
    """
    return [Loss(*row) for row in connection.execute(query, [ids, workspace])]


def settle(connection: Connection, gone: Collection[int], accepted: Collection[int]) -> None:
    selected = "where rejection_id = any(%s::bigint[])"
    connection.execute(f"delete from baremo_raw.rejected_rows {selected}", [list(gone)])
    connection.execute(f"update baremo_raw.rejected_rows set is_accepted = true {selected}", [list(accepted)])


def open_rows(connection: Connection, conversation_id: str | None, workspace: str | None, limit: int) -> list[Row]:
    query = f"""
        select file, line, message_id, cause, string_agg(distinct conversation_id, ' or ') as conversations
        from baremo_raw.rejected_rows where {_SELECTED}
        group by load_id, file, line, message_id, cause order by load_id, line limit %(limit)s
    """
    return rows(connection, query, {"id": conversation_id, "workspace": workspace, "limit": limit})


def accept(connection: Connection, conversation_id: str | None, workspace: str | None) -> list[Row]:
    query = f"""
        update baremo_raw.rejected_rows set is_accepted = true where {_SELECTED}
        returning load_id, line, workspace, conversation_id
    """
    return rows(connection, query, {"id": conversation_id, "workspace": workspace})
