"""Reads the verdicts that the quality benchmark scores."""

from warehouse.connection import Connection
from warehouse.queue import Lane


def sides_taken(connection: Connection, lane: Lane, model: str) -> dict[tuple[str, str], bool | None]:
    """For an agent that is judged on one thing: the yes or no of each conversation, or of each message."""
    query = """
        select conversation_id, part, is_yes from (
            select workspace, agent, model, conversation_id, '' as part,
                baremo_grading.value_of(outcome, null) = 1 as is_yes
            from baremo_analytics.fct_criterion_results
            union all
            select workspace, agent, model, conversation_id, '', baremo_grading.value_of(outcome, null) = 1
            from baremo_analytics.fct_objective_results
            union all
            select workspace, agent, model, conversation_id, message_id, frustration in ('moderate', 'high')
            from baremo_analytics.fct_message_sentiment
        ) as verdicts where (workspace, agent, model) = (%s, %s, %s)
    """
    return {(name, part): is_yes for name, part, is_yes in connection.execute(query, [*lane, model])}
