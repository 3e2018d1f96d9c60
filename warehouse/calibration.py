"""Reads how the judge measures against people's labels. The marts have done the arithmetic."""

from baremo.labels import Item
from warehouse.connection import Connection, Row, rows
from warehouse.queue import Lane

_OF_ITEM = "(workspace, agent, grader, item, item_revision) = (%s, %s, %s, %s, %s)"


def judges(connection: Connection, lane: Lane, item: Item) -> list[Row]:
    query = f"select * from baremo_analytics.agg_calibration where {_OF_ITEM} order by model"
    return rows(connection, query, [*lane, *item[:3]])


def corrected_rates(connection: Connection, lane: Lane, item: Item) -> list[Row]:
    """The whole labelled span first, then each month from the newest."""
    query = f"select * from baremo_analytics.agg_corrected_rates where {_OF_ITEM} order by period desc"
    return rows(connection, query, [*lane, *item[:3]])


def disagreements(connection: Connection, lane: Lane, item: Item, limit: int) -> list[Row]:
    """The newest `limit` of each judge."""
    query = f"""
        select * from (
            select *, row_number() over (partition by model order by local_date desc, conversation_id) as position
            from baremo_analytics.fct_labels where {_OF_ITEM} and is_latest and not agrees
        ) as found where position <= %s order by model, position
    """
    return rows(connection, query, [*lane, *item[:3], limit])


def agreement(connection: Connection, pairs: list[tuple[str, str]], max_points: int | None = None) -> Row:
    """The figures of agg_calibration, for any pairs of label and verdict."""
    query = "select * from baremo_analytics.agreement(%s::text[], %s::text[], %s::integer)"
    return rows(connection, query, [[pair[0] for pair in pairs], [pair[1] for pair in pairs], max_points])[0]
