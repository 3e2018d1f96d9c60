"""The passage of time, injected wherever a rule depends on it."""

import asyncio
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


def day_start(day: date, zone: ZoneInfo) -> datetime:
    """The first instant of a local day, also where a clock change skips midnight."""
    return datetime.combine(day, time.min, zone).astimezone(UTC)


def day_end(day: date, zone: ZoneInfo) -> datetime:
    """The first instant that no longer belongs to a local day."""
    return day_start(day + timedelta(days=1), zone)
