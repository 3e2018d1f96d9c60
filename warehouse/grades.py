"""Grades, which are only ever appended."""

from collections.abc import Collection
from datetime import datetime

import msgspec
from psycopg.types.json import Jsonb

from baremo.calls import Json
from warehouse.connection import Connection, next_ids, rows


class Grade(msgspec.Struct):
    conversation_key: int
    agent: str
    grader: str
    part: str
    agent_version: int
    provider: str
    model: str
    template_digest: str
    fingerprint: str
    message_ids: list[str]
    last_read_at: datetime
    is_truncated: bool
    graded_at: datetime
    score: float | None
    result: Json
    grade_id: int | None = None


def append(connection: Connection, grades: list[Grade]) -> None:
    """Store grades, and give each its id."""
    ids = next_ids(connection, "baremo_grading.grades", "grade_id", len(grades))
    for grade, grade_id in zip(grades, ids, strict=True):
        grade.grade_id = grade_id
    if grades:
        connection.execute(
            "insert into baremo_grading.grades select * from jsonb_populate_recordset(null::baremo_grading.grades, %s)",
            [Jsonb(grades)],
        )


def of_conversations(connection: Connection, keys: Collection[int]) -> list[Grade]:
    """Oldest first."""
    query = "select * from baremo_grading.grades where conversation_key = any(%b::bigint[]) order by grade_id"
    return [Grade(**row) for row in rows(connection, query, [list(keys)])] if keys else []


def take_unchecked(connection: Connection, grader: str, at_least: int, at_most: int) -> list[Json]:
    """The newest results that the data checks have not seen, once there are enough to say anything."""
    found = connection.execute(
        """
        select grade_id, result from baremo_grading.grades
        where grader = %(grader)s
          and grade_id > coalesce((select grade_id from baremo_grading.check_marks where grader = %(grader)s), 0)
        order by grade_id desc limit %(limit)s
        """,
        {"grader": grader, "limit": at_most},
    ).fetchall()
    if len(found) < at_least:
        return []
    connection.execute(
        """
        insert into baremo_grading.check_marks values (%s, %s)
        on conflict (grader) do update set grade_id = excluded.grade_id
        """,
        [grader, found[0][0]],
    )
    return [result for _, result in found]
