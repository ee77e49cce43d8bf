"""Keeping under the rate limit."""

import time
from datetime import datetime

from ioclake import calendar

# Time lost between rounds is made up, to this much. The pace is slower by as much a minute, so no minute is over.
_CATCH_UP_SECONDS = 0.5


class Pacer:
    def __init__(self, per_minute: float) -> None:
        self._interval = (60 + _CATCH_UP_SECONDS) / per_minute
        self._next = time.monotonic()

    def wait(self) -> None:
        """Sleep until a request may go."""
        time.sleep(max(0, self._next - time.monotonic()))

    def ready(self) -> bool:
        return time.monotonic() >= self._next

    def sent(self) -> None:
        self._next = max(self._next, time.monotonic() - _CATCH_UP_SECONDS) + self._interval

    def hold(self, seconds: float) -> None:
        self._next = max(self._next, time.monotonic() + seconds)

    def follow(self, last_call: datetime | None) -> None:
        """Keep pace with the last request in the ledger, which may be another process's."""
        if last_call:
            self.hold(self._interval - max(0, (calendar.now() - last_call).total_seconds()))
