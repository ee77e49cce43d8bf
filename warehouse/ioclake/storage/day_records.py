"""The commit record of one feed's day."""

from datetime import date, datetime

import msgspec

from ioclake.calendar import window_start
from ioclake.sources.feeds import Feed
from ioclake.storage.commits import Files


class DayRecord(msgspec.Struct, frozen=True, kw_only=True):
    """What is known of one feed on one day."""

    feed: Feed
    day: date
    revision: str | None = None
    """The key of the package that is loaded."""
    reader_version: int = 0
    files: Files = {}
    objects: int = 0
    listings: int = 0
    rejects: int = 0
    warnings: list[str] = []
    downloaded: bool = False
    """The service's own package has been read, so there is no need to fetch it again."""
    unreadable: dict[str, str] = {}
    """Why each of these revisions does not parse."""
    error: str | None = None
    """Why the last try brought no package."""
    unpublished: bool = False
    """The error is only that the service does not have the day."""
    tries: int = 0
    tried_at: datetime | None = None

    @property
    def key(self) -> str:
        return day_key(self.feed, self.day)

    @property
    def status(self) -> str:
        if self.revision:
            return "loaded"
        if self.unreadable:
            return "failed"
        if self.day < window_start():
            return "lost"
        return "failed" if self.error and not self.unpublished else "missing"

    @property
    def problem(self) -> str | None:
        """Why the day is not loaded."""
        if self.revision:
            return None
        return self.error or (self.unreadable[max(self.unreadable)] if self.unreadable else None)


def day_key(feed: Feed, day: date) -> str:
    return f"commits/days/{feed}/{day}.json"
