"""Dates and times as people and programs write them, in lists and in logs."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache

ZONE = r"(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?(?!\d)|(?:Z|UTC|GMT)\b"
CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?:[.,:](?P<fraction>(?<=\.)\d+|\d{3}(?![\w.,])))?"
    rf"(?:\s?(?P<half>[AP]M)\b)?(?: ?(?P<zone>{ZONE}))?"
)
CLEAR_ORDERS = ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%Y %m %d", "%d %b %y")
DAY_FIRST = ("%d %m %Y", "%d %m %y")
MONTH_FIRST = ("%m %d %Y", "%m %d %y")


@lru_cache(4096)
def days_meant(parts: str, orders: tuple[str, ...]) -> frozenset[date]:
    """Every day that parts such as `14 Mar 26` mean in one of these orders."""
    days = set()
    for order in orders:
        with suppress(ValueError):
            days.add(datetime.strptime(parts, order).date())  # noqa: DTZ007
    return frozenset(day for day in days if 1971 <= day.year < 9999)


def moment_on(day: date, clock: re.Match[str], zone: str | None) -> datetime | None:
    """In UTC, from a match of `CLOCK`. None if that is no time of day."""
    hour, minute, second = (int(part or 0) for part in clock.group("hour", "minute", "second"))
    if hour > 23 or max(minute, second) > 59:
        return None
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"].upper() == "PM")
    microsecond = int((clock["fraction"] or "")[:6].ljust(6, "0"))
    moment = datetime.combine(day, time(hour, minute, second, microsecond), UTC)
    if ahead := re.search(r"([+-])(\d\d):?(\d*)", zone or ""):
        moment -= int(f"{ahead[1]}1") * timedelta(hours=int(ahead[2]), minutes=int(ahead[3] or 0))
    return moment
