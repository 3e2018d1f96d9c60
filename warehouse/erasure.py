"""Erases conversations. Tables are found by their `conversation_key`, so a later one cannot be missed."""

from collections.abc import Callable, Collection
from datetime import datetime

from psycopg.sql import SQL, Identifier
from psycopg.types.json import Jsonb

from baremo.calls import Json
from baremo.erasure import DELETED
from warehouse import changes, tables
from warehouse.connection import Connection, Row, column, rows
from warehouse.tables import MARTS, OPERATIONAL, Table

# Spend must still add up, so these rows stay and no longer point to the conversation.
LEDGER = {"judge_calls", "reservations"}
# What outlives a transcript, once its words are taken out. Any other table's rows go with it.
SCORES = LEDGER | {"conversations", "grades", "work", "reviews", "labels"}
_KEYS = "conversation_key = any(%(keys)s::bigint[])"
_MAY_BE_OF_WORKSPACE = "coalesce(workspace, %(workspace)s) = %(workspace)s"
_HAS_CONTENT = f"content <> '{DELETED}'"


def of_source_id(connection: Connection, workspace: str, source_id: str) -> list[int]:
    """A conversation, or every part of a thread."""
    query = """
        select conversation_key from baremo_raw.conversations
        where workspace = %(workspace)s and (conversation_id = %(id)s or thread_id = %(id)s)
    """
    return column(connection, query, {"workspace": workspace, "id": source_id})


def of_visitor(connection: Connection, workspace: str, visitor_id: str, source_ids: Collection[str]) -> list[int]:
    """With these conversations, and the other parts of their threads, which may name the visitor only once."""
    query = """
        with own as (
            select * from baremo_raw.conversations
            where workspace = %(workspace)s and (visitor_id = %(id)s or conversation_id = any(%(ids)s))
        )
        select conversation_key from own union
        select conversation_key from baremo_raw.conversations where workspace = %(workspace)s and visitor_id is null
            and thread_id = any(array(select coalesce(thread_id, conversation_id) from own) || %(ids)s::text[])
    """
    return column(connection, query, {"workspace": workspace, "id": visitor_id, "ids": list(source_ids)})


def with_other_visitor(
    connection: Connection, workspace: str, visitor_id: str, source_ids: Collection[str]
) -> set[str]:
    query = """
        select coalesce(thread_id, conversation_id) from baremo_raw.conversations
        where workspace = %(workspace)s and visitor_id <> %(id)s
            and (conversation_id = any(%(ids)s) or thread_id = any(%(ids)s))
    """
    return set(column(connection, query, {"workspace": workspace, "id": visitor_id, "ids": list(source_ids)}))


def quiet_since(connection: Connection, moment: datetime, limit: int) -> list[int]:
    query = """
        select conversation_key from baremo_raw.conversations
        where not is_expired and last_message_at <= %s order by last_message_at limit %s
    """
    return column(connection, query, [moment, limit])


def take_from_workers(connection: Connection, keys: Collection[int]) -> None:
    """Waits for any exchange that is storing their grades. An answer that comes back later is then dropped."""
    query = f"update baremo_grading.work set claimed_by = null, revision = revision + 1 where {_KEYS}"
    connection.execute(query, {"keys": list(keys)})


def delete_conversations(connection: Connection, keys: Collection[int]) -> None:
    parameters = {"keys": list(keys)}
    calls = f"update baremo_grading.judge_calls set conversation_key = null, error = null where {_KEYS}"
    changes.note(connection, "call", column(connection, f"{calls} returning call_id", parameters))
    _delete_rows(connection, keys, keep=LEDGER)


def delete_words(connection: Connection, keys: Collection[int], results: dict[int | None, Json]) -> None:
    """`results` replace those of the grades with these ids."""
    _delete_rows(connection, keys, keep=SCORES)
    connection.execute("set local baremo.expiring = on")
    query = f"""
        with graded as (
            update baremo_grading.grades set result = new.value from jsonb_each(%(results)s) as new
            where {_KEYS} and grade_id = new.key::bigint
        ), called as (
            update baremo_grading.judge_calls set error = null where {_KEYS} and error is not null
        ), planned as (
            update baremo_grading.work set detail = null, progress = null, due_at = null, is_backfill = false,
                status = case when grade_id is not null then 'graded' else 'skipped' end,
                reason = case when grade_id is not null then null when status = 'skipped' and reason <> 'needs_backfill'
                    then reason else 'transcript_deleted' end
            where {_KEYS}
        )
        update baremo_raw.conversations
        set is_expired = true, visitor_name = null, url = null, metadata = null where {_KEYS}
    """
    connection.execute(query, {"keys": list(keys), "results": Jsonb(results)})


def delete_from_marts(connection: Connection, keys: Collection[int], learning_keys: Collection[int]) -> None:
    """At once, so that erasure does not depend on a build. The next one adds their days up again."""
    for mart in tables.in_schemas(connection, MARTS):
        name, own = ("learning_key", learning_keys) if "learning_key" in mart.columns else ("conversation_key", keys)
        if name not in mart.columns:
            continue
        if {"workspace", "agent", "local_date"} <= set(mart.columns):
            days = """
                insert into baremo_grading.mart_days select distinct workspace, agent, local_date from {}
                where {} = any(%s::bigint[]) and local_date is not null on conflict do nothing
            """
            connection.execute(SQL(days).format(mart.identifier, Identifier(name)), [list(own)])
        action = (
            "update {} set conversation_key = null, conversation_id = null, channel = null"
            if mart.name == "fct_judge_calls"
            else "delete from {}"
        )
        statement = SQL(action + " where {} = any(%s::bigint[])").format(mart.identifier, Identifier(name))
        connection.execute(statement, [list(own)])


def cut_from_errors(connection: Connection, cut: Callable[[str], str]) -> None:
    """Errors that belong to no one conversation, and may repeat a prompt or a line of a file."""
    for table, name, condition in (
        ("baremo_raw.loads", "error", "true"),
        ("baremo_grading.judge_calls", "error", "conversation_key is null"),
        ("baremo_grading.work", "detail", "status = 'waiting'"),  # One call's trouble is noted on all that waits.
    ):
        for text in column(connection, f"select distinct {name} from {table} where {name} is not null and {condition}"):
            if (shorter := cut(text)) != text:
                query = f"update {table} set {name} = %s where {name} = %s and {condition}"
                connection.execute(query, [shorter, text])


def drop_wordings(connection: Connection, wordings: Collection[tuple[str, str, str]]) -> list[Row]:
    """Those of these that no remaining conversation supports. Returns the learnings that had any of them."""
    query = """
        with dropped as (
            delete from baremo_grading.wordings as w
            where (workspace, agent, digest) in (select * from unnest(%s::text[], %s::text[], %s::text[]))
              and not exists (
                  select from baremo_grading.recommendations as r
                  where (r.workspace, r.agent, r.digest) = (w.workspace, w.agent, w.digest)
              )
            returning learning_key, digest, text
        )
        select learnings.*, text in (select text from dropped) as lost_its_text, (
            select text from baremo_grading.wordings as other
            where other.learning_key = learnings.learning_key and digest not in (select digest from dropped)
            order by first_seen_at, digest limit 1
        ) as other_text
        from baremo_grading.learnings where learning_key in (
            select learning_key from baremo_grading.wordings
            where (workspace, agent, digest) in (select * from unnest(%s::text[], %s::text[], %s::text[]))
        )
    """
    return rows(connection, query, [list(values) for values in zip(*wordings, strict=True)] * 2) if wordings else []


def reword_learning(connection: Connection, key: int, text: str | None, applied_text: str | None) -> None:
    """With no text, it is deleted."""
    if text is None:
        connection.execute("delete from baremo_grading.learnings where learning_key = %s", [key])
    else:
        query = "update baremo_grading.learnings set text = %s, applied_text = %s where learning_key = %s"
        connection.execute(query, [text, applied_text, key])
    changes.note(connection, "learning", [key])


def rejected_for(connection: Connection, workspace: str, source_ids: Collection[str]) -> list[str]:
    """The content of the rows that are held for these conversations."""
    query = (
        f"select content from baremo_raw.rejected_rows where {_MAY_BE_OF_WORKSPACE} and conversation_id = any(%(ids)s)"
    )
    return column(connection, query, {"workspace": workspace, "ids": list(source_ids)})


def rejected_like(connection: Connection, workspace: str, pattern: str) -> list[tuple[str, str]]:
    """The content of each row that matches, and the conversation that it is held for, if any."""
    query = f"""
        select content, coalesce(conversation_id, '') from baremo_raw.rejected_rows
        where {_MAY_BE_OF_WORKSPACE} and {_HAS_CONTENT} and content ~ %(pattern)s
    """
    return connection.execute(query, {"workspace": workspace, "pattern": pattern}).fetchall()


def rejected_before(connection: Connection, moment: datetime) -> list[str]:
    query = f"""
        select distinct content from baremo_raw.rejected_rows as lost
        where {_HAS_CONTENT} and (select loaded_at from baremo_raw.loads where load_id = lost.load_id) <= %s
    """
    return column(connection, query, [moment])


def blank_rejected_rows(connection: Connection, contents: Collection[str]) -> None:
    """By content, since a row that names no conversation is also kept for each of its neighbours."""
    query = f"""
        update baremo_raw.rejected_rows set content = %(deleted)s, cause = %(deleted)s, text_digest = null
        where {_HAS_CONTENT} and content = any(%(contents)s)
    """
    if contents:
        connection.execute(query, {"deleted": DELETED, "contents": list(contents)})


def drop_rejected_rows(connection: Connection, workspace: str, source_ids: Collection[str]) -> None:
    """Unless another part of their thread still waits for them."""
    query = f"""
        delete from baremo_raw.rejected_rows as lost
        where {_MAY_BE_OF_WORKSPACE} and conversation_id = any(%(ids)s) and not exists (
            select from baremo_raw.conversations as c where c.workspace = %(workspace)s and not is_expired
                and (c.conversation_id = lost.conversation_id or c.thread_id = lost.conversation_id)
        )
    """
    connection.execute(query, {"workspace": workspace, "ids": list(source_ids)})


def keyed_tables(connection: Connection) -> list[Table]:
    return [table for table in tables.in_schemas(connection, *OPERATIONAL) if "conversation_key" in table.columns]


def _delete_rows(connection: Connection, keys: Collection[int], keep: Collection[str]) -> None:
    """In one statement, so that no foreign key between the tables dictates an order."""
    deletions = [
        SQL("{} as (delete from {} where " + _KEYS + ")").format(Identifier(f"from_{number}"), table.identifier)
        for number, table in enumerate(keyed_tables(connection))
        if table.name not in keep
    ]
    connection.execute(SQL("with {} select").format(SQL(", ").join(deletions)), {"keys": list(keys)})
    changes.note_conversations(connection, keys)
