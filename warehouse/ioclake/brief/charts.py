"""The axes of the time charts. Places are in percent, so a chart fits any screen and its text keeps its size."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count

_FEWEST_DAYS = 14


@dataclass(frozen=True)
class DayAxis:
    first: date
    last: date

    @property
    def width(self) -> float:
        """Of one day."""
        return 100 / ((self.last - self.first).days + 1)

    def left(self, day: date) -> float:
        return (day - self.first).days * self.width

    @property
    def ticks(self) -> list[date]:
        """From the last day backwards, so that the newest is always named."""
        span = (self.last - self.first).days
        return [self.last - timedelta(days=back) for back in range(0, span, 7 if span > 21 else 1)]


def day_axis(days: Sequence[date]) -> DayAxis:
    return DayAxis(min(days[0], days[-1] - timedelta(days=_FEWEST_DAYS - 1)), days[-1])


def count_ticks(most: int) -> range:
    """At most six round numbers, from 0 to `most` or just past it."""
    step = next(step for power in count() for digit in (1, 2, 5) if 5 * (step := digit * 10**power) >= most)
    return range(0, most + step, step)
