"""Reads times as databases, spreadsheets and people write them."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from baremo.errors import UserError
from baremo.readers.values import IN_A_SOURCE, BadRow, Record, label, shown
from baremo.sources import DateOrder
from baremo.text import keyword

if TYPE_CHECKING:
    from dateutil.parser import parser

_NUMBER = re.compile(r"\d{1,19}(?:[.,]\d+)?", re.ASCII)
_YEAR_LAST = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?![\d/.])", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
# From 1973 to 2099 or so. In these ranges a number can be in only one unit.
_EPOCH_SECONDS = (1e8, 4.1e9)
_SPREADSHEET_DAYS = (26_700, 73_000)
_CLOCK = re.compile(r"\d\d?:\d\d")
# A spreadsheet or database gives a plain date the time of midnight.
_MIDNIGHT = re.compile(r"[T ](?:0?0:00(?::00(?:\.0+)?)?(?:Z|\+00(?::00)?)?|12:00(?::00)? AM)$")
_DOTTED_CLOCK = re.compile(r"(?<= )(\d\d?)\.(\d\d)(?:\.(\d\d))?(?=\D*$)")
_PAST_THE_HOUR = re.compile(r"(?<![\d:+-])(\d\d?):([0-5]\d)(?::([0-5]\d)(?:\.(\d+))?)?(?![\d:]|[.,]\d)", re.ASCII)

# Asked for with the date that needs it, since finding it out takes a pass over the file.
OrderOf = Callable[[str], DateOrder]


def moment(record: Record, key: str, zone: tzinfo, order_of: OrderOf) -> datetime | None:
    text = label(record, key)
    if text is None:
        return None
    if key == "sent_at" and "time_of_day" in record and (clock := label(record, "time_of_day")):
        day = _MIDNIGHT.sub("", text)
        text = text if _CLOCK.search(day) else f"{day} {clock}"
    try:
        parsed = _parse(text, order_of)
        instant = (parsed if parsed.tzinfo else parsed.replace(tzinfo=zone)).astimezone(UTC)
    except ValueError, ArithmeticError:
        raise BadRow(f"`{key}` is {shown(text)}; write a time such as 2027-01-31T14:05:00-05:00") from None
    if instant.year < 1971:
        raise BadRow(f"`{key}` is {shown(text)}, which stands for no time; give the real one or leave it out")
    return instant


def utc_moment(record: Record, key: str) -> datetime | None:
    """A time that a program wrote."""
    return moment(record, key, UTC, lambda date: settle_order(date, ()))


def settle_order(date: str, others: Iterable[str]) -> DateOrder:
    """Whether `date` starts with its day or its month, going by the other dates of its file."""
    examples: dict[DateOrder, str] = {}
    for match in filter(None, map(_YEAR_LAST.search, others)):
        first, second = int(match[1]), int(match[3])
        if min(first, second) <= 12 < max(first, second) <= 31:
            examples.setdefault("day_first" if first > 12 else "month_first", match[0])
    if len(examples) == 1:
        return next(iter(examples))
    cause = f"it also has both {' and '.join(examples.values())}" if examples else "no other date settles it"
    raise UserError(
        f"The date {date} may start with its day or its month, and {cause}. "
        f"Add `date_order: day_first` or `date_order: month_first` {IN_A_SOURCE}."
    )


def _parse(text: str, order_of: OrderOf) -> datetime:
    if text[4:5] != "-":
        if _NUMBER.fullmatch(text):
            return _from_number(text)
        if match := _YEAR_LAST.search(text):
            text = text.replace(match[0], _year_first(match, order_of), 1)
    if "." in text:  # 10.30 would pass for ten o'clock and a fraction of a second.
        text = _DOTTED_CLOCK.sub(lambda clock: f"{clock[1]:0>2}:{clock[2]}:{clock[3] or '00'}", text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_words(text)


def _from_number(text: str) -> datetime:
    whole, _, fraction = text.replace(",", ".").partition(".")
    number = float(f"{whole}.{fraction}")
    for digits in (0, 3, 6, 9):
        if _EPOCH_SECONDS[0] <= number / 10**digits < _EPOCH_SECONDS[1]:
            return _EPOCH + timedelta(microseconds=int(whole + fraction.ljust(6, "0")[:6]) // 10**digits)
    if _SPREADSHEET_DAYS[0] <= number < _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}") if number else _EPOCH  # Such as 20270131140500.


def _year_first(date: re.Match[str], order_of: OrderOf) -> str:
    first, second, year = int(date[1]), int(date[3]), date[4]
    is_plain = first == second or max(first, second) > 12
    is_day_first = first > 12 if is_plain else order_of(date[0]) == "day_first"
    day, month = (first, second) if is_day_first else (second, first)
    if month > 12:
        raise ValueError(date[0])
    return f"{year if len(year) == 4 else '20' + year}-{month:02}-{day:02}"


def _from_words(text: str) -> datetime:
    """dateutil takes ten times as long as the rest of a row, so it reads each hour of a file once."""
    clock = _PAST_THE_HOUR.search(text)
    if clock is None:
        return _by_dateutil(text)
    hour = _by_dateutil(f"{text[: clock.end(1)]}:00{text[clock.end() :]}")
    minutes, seconds, fraction = clock.groups("0")[1:]
    return hour + timedelta(0, 60 * int(minutes) + int(seconds), int(fraction.ljust(6, "0")[:6]))


@lru_cache(maxsize=20_000)
def _by_dateutil(text: str) -> datetime:
    if len(text) > 100 or not re.search(r"[^\W\d_]{3}|\d{4}[/.-]", text):  # Nothing tells the day from the month.
        raise ValueError(text)
    text = re.sub(r"(?i)\b([ap])\.\s?m\b\.?", r"\1m", text)
    # A weekday adds nothing, and Tuesday's "mar" would pass for March.
    text = re.sub(r"(?i)^[^\W\d_]+(?:-feira)?\.?,\s(?=\d)|\ba las?\b|(?<=:\d\d)\s?(?:hrs?|hs)\b\.?", " ", text)
    # dateutil would read GMT-5 as five hours east. JavaScript adds the zone's name in brackets.
    text = re.sub(r"(?:GMT|UTC)(?=[+-])|\s\(.*\)$", "", text)
    # dateutil fills what is missing from a default, so a date is whole only if two defaults agree.
    first, second = (
        _parser().parse(text, default=datetime(year, month, month), tzinfos=_offset)  # noqa: DTZ001
        for year, month in ((2000, 1), (2004, 3))
    )
    if first != second:
        raise ValueError(text)
    return first


def _offset(name: str | None, seconds: int | None) -> tzinfo | None:
    if name and seconds is None:  # Such as CST, which is three different zones.
        raise ValueError(name)
    return None if seconds is None else timezone(timedelta(seconds=seconds))


@cache
def _parser() -> parser:
    from babel.dates import get_month_names
    from dateutil.parser import parser, parserinfo

    languages = ("en", "es", "pt")
    names = [get_month_names("wide", locale=code) for code in languages]
    names += [get_month_names("abbreviated", locale=code) for code in languages]
    months: list[Any] = [
        tuple(spelling for name in names for spelling in (name[month].rstrip("."), keyword(name[month])))
        for month in range(1, 13)
    ]

    class InThreeLanguages(parserinfo):
        JUMP, MONTHS = [*parserinfo.JUMP, "de", "del", "às", "las"], months

    return parser(InThreeLanguages())
