"""Numbers, dates and labels in the reader's language, with times in the workspace's zone."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from babel import dates, numbers

from baremo.work import REASONS
from web.i18n import translations
from web.labels import LABELS

NOTHING = "–"

# A page of charts writes hundreds of dates, and Babel searches for the pattern each time.
_format_day = lru_cache(4096)(dates.format_skeleton)
_format_days = lru_cache(4096)(dates.format_interval)


@dataclass(frozen=True)
class Formats:
    language: str
    zone: ZoneInfo

    def text(self, message: str) -> str:
        return translations(self.language).gettext(message)

    def label(self, value: str) -> str:
        return self.text(LABELS[value][0]) if value in LABELS else value

    def tone(self, value: str) -> str:
        return LABELS[value][1] if value in LABELS else "plain"

    def reason(self, reason: str) -> str:
        return self.text(REASONS.get(reason, reason))

    def number(self, value: float | None, pattern: str = "#,##0.#") -> str:
        return NOTHING if value is None else numbers.format_decimal(value, pattern, self.language)

    def percent(self, share: float | None) -> str:
        return NOTHING if share is None else numbers.format_percent(share, locale=self.language)

    def usd(self, amount: float | None) -> str:
        if amount is None:
            return NOTHING
        return f"{self.number(amount, '#,##0.0000' if 0 < amount < 1 else '#,##0.00')}\u00a0USD"

    def points(self, points: float | None, most: int) -> str:
        return self.number(points) if most == 100 or points is None else f"{self.number(points)} / {most}"

    def day(self, day: date | str, skeleton: str = "yMMMd") -> str:
        return _format_day(skeleton, date.fromisoformat(day) if isinstance(day, str) else day, locale=self.language)

    def days(self, first: date, last: date) -> str:
        return _format_days(first, last, "yMMMd", locale=self.language)

    def date_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def time(self, moment: datetime) -> str:
        return moment.astimezone(self.zone).strftime("%H:%M")

    def moment(self, moment: datetime) -> str:
        return f"{self.day(self.date_of(moment))}, {self.time(moment)}"
