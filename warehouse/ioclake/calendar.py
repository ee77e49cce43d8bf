"""The feeds' calendar. Every day is a UTC day."""

from datetime import UTC, date, datetime, timedelta

WINDOW_DAYS = 90
URGENT_DAYS = 7
ONE_DAY = timedelta(days=1)


def now() -> datetime:
    return datetime.now(UTC)


def today() -> date:
    return now().date()


def yesterday() -> date:
    return today() - ONE_DAY


def window_start() -> date:
    """The oldest day that the service still has."""
    return today() - timedelta(days=WINDOW_DAYS)


def retrievable_until(day: date) -> date:
    """The last day on which the service hands out the packages of `day`."""
    return day + timedelta(days=WINDOW_DAYS)


def in_window(day: date) -> bool:
    return window_start() <= day < today()


def urgent_from(day: date) -> date:
    """The start of the last week in which the service hands out the packages of `day`."""
    return retrievable_until(day) - timedelta(days=URGENT_DAYS - 1)


def between(first: date, last: date) -> list[date]:
    """Every day from `first` to `last`, both included."""
    return [first + timedelta(days=offset) for offset in range((last - first).days + 1)]
