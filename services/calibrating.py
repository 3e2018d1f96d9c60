"""Gathers what the labels say of the judge, for each thing that an agent is now judged on."""

from typing import NamedTuple

from baremo.errors import Unavailable
from baremo.labels import Item, items_of
from baremo.versions import Version
from services.marts import refresh_marts
from warehouse import calibration, labels
from warehouse.connection import Connection, Row
from warehouse.queue import Lane

WIDEST_MATRIX = 12
MONTHS_SHOWN = 6


class Calibration(NamedTuple):
    item: Item
    judges: list[Row]  # Of agg_calibration. Empty until something is graded or labelled under this wording.
    rates: list[Row]  # Of agg_corrected_rates.
    disagreements: list[Row]  # Of fct_labels.
    left_behind: int  # Conversations labelled only under an earlier wording.

    def matrix(self, judge: Row) -> dict[str, list[int]]:
        """For each label, its count under each verdict in the same order. Empty if it is too wide to read."""
        cells = {(cell["label"], cell["verdict"]): cell["count"] for cell in judge["confusion"]}
        answers = [answer for answer in self.item.answers if any(answer in pair for pair in cells)]
        if len(answers) > WIDEST_MATRIX:
            return {}
        return {label: [cells.get((label, verdict), 0) for verdict in answers] for label in answers}


def bring_marts_up_to_date(connection: Connection) -> None:
    if failures := refresh_marts(connection).failures:
        raise Unavailable(f"The marts could not be built: {failures[0].message}")


def calibrations(connection: Connection, lane: Lane, version: Version, disagreements: int) -> list[Calibration]:
    return [
        Calibration(
            item,
            calibration.judges(connection, lane, item),
            _periods(calibration.corrected_rates(connection, lane, item)),
            calibration.disagreements(connection, lane, item, disagreements),
            len({label.conversation_key for label in labels.left_behind(connection, lane, item)}),
        )
        for item in items_of(version)
    ]


def _periods(rates: list[Row]) -> list[Row]:
    """A single month would only be the whole span again."""
    return rates[: MONTHS_SHOWN + 1 if len(rates) > 2 else 1]
