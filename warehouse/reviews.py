"""Which problematic conversations a person has reviewed."""

from datetime import datetime

from warehouse import changes
from warehouse.connection import Connection, column


def mark(
    connection: Connection,
    conversation_key: int,
    agent: str | None,
    reviewer: str,
    now: datetime,
    seen: str | None = None,
) -> list[str]:
    """Returns the agents whose current grade in this conversation is problematic."""
    agents = column(
        connection,
        """
        insert into baremo_grading.reviews
        select work.conversation_key, work.agent, fingerprint, %s, %s
        from baremo_grading.work join baremo_grading.objective_scores using (grade_id)
        where work.conversation_key = %s and work.agent = coalesce(%s, work.agent)
            and (result ->> 'is_problematic')::boolean and fingerprint = coalesce(%s, fingerprint)
        on conflict (conversation_key, agent) do update
            set fingerprint = excluded.fingerprint, reviewed_at = excluded.reviewed_at, reviewer = excluded.reviewer
        returning agent
        """,
        [now, reviewer, conversation_key, agent, seen],
    )
    changes.note_conversations(connection, [conversation_key])
    return agents


def any_graded(connection: Connection) -> bool:
    return bool(column(connection, "select 1 from baremo_grading.objective_scores limit 1"))
