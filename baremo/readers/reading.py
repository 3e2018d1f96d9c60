"""What it takes to read the values of one file."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

from baremo.readers import times
from baremo.readers.mapping import OWN_NAMES, Mapping
from baremo.readers.values import Record


@dataclass(frozen=True)
class Reading:
    mapping: Mapping
    zone: tzinfo
    order_of: times.OrderOf

    def moment(self, record: Record, key: str = "sent_at") -> datetime | None:
        return times.moment(record, key, self.zone, self.order_of)

    def with_own_names(self) -> Reading:
        """For a record that Baremo made itself, which the source's mapping must not touch."""
        return Reading(OWN_NAMES, self.zone, self.order_of)
