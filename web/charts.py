"""What the charts in `templates/charts.html` are drawn from."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from typing import NamedTuple

from warehouse.connection import Row
from warehouse.dashboards import Span
from web.page import Page


class Mark(NamedTuple):
    """One bar or point. With no value it is a gap, which is not a zero."""

    label: str
    value: float | None
    tip: str = ""
    tone: str = "accent"
    href: str | None = None
    text: str = ""  # Written above it.
    is_chosen: bool = False


def over_time(page: Page, span: Span, values: Mapping[date, float | None], say: Callable[[float], str]) -> list[Mark]:
    show, marks = page.show, []
    for offset in range(0, span.days, span.step):
        day = span.start + timedelta(days=offset)
        value, last = values.get(day), min(day + timedelta(days=span.step - 1), span.end)
        tip = "" if value is None else f"{show.days(day, last)}: {say(value)}"
        marks.append(Mark(show.day(day, "MMMd" if span.days < 366 else "yMMM"), value, tip))
    return marks


def quality_bars(
    page: Page, days: Mapping[date, Row], last: date, count: int, chosen: date | None = None
) -> list[Mark]:
    show, marks = page.show, []
    for day in (last - timedelta(days=age) for age in reversed(range(count))):
        mark = Mark(show.day(day, "MMMd"), None)
        if row := days.get(day):
            score, band = row["score_rounded"], row["band"]
            tip = f"{show.day(day)}: {score}, {show.label(band)}"
            mark = Mark(
                mark.label, score, tip, show.tone(band), page.url("quality", day=day), str(score), day == chosen
            )
        marks.append(mark)
    return marks
