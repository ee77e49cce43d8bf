"""The commit record of one feed's day."""

import re
from datetime import date, datetime
from typing import NamedTuple

import msgspec

from ioclake.storage.commits import Files


class Parsed(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What one revision of a day's package yields."""

    listings: int
    digest: str
    """Of the listings, so it is the same for a bundle that differs only in its id."""


class DayRecord(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What is known of one feed on one day."""

    feed: str
    day: date
    revision: str | None = None
    """The key of the package that is loaded."""
    reader_version: int = 0
    property_names: list[str] = []
    """The mapped names with which it was read."""
    files: Files = {}
    objects: int = 0
    listings: int = 0
    rejects: int = 0
    warnings: list[str] = []
    parsed: dict[str, Parsed] = {}
    """Every revision that parses, by key."""
    downloaded: bool = False
    """The service's own package is held and has been read."""
    unreadable: dict[str, str] = {}
    """Why each of these revisions does not parse."""
    error: str | None = None
    """Why the last try brought no package."""
    unpublished: bool = False
    """The error is only that the service does not have the day."""
    tries: int = 0
    tried_at: datetime | None = None
    tried_with: str = ""
    """A fingerprint of the settings that chose the address of the last try."""
    checked_at: datetime | None = None
    """When the service last sent a package, changed or not."""

    @property
    def key(self) -> str:
        return day_key(self.feed, self.day)

    @property
    def status(self) -> str:
        """Whether a day is lost depends on the reader's clock, so only the view feed_days says that."""
        if self.revision:
            return "loaded"
        return "failed" if self.unreadable or (self.error and not self.unpublished) else "missing"

    @property
    def problem(self) -> str | None:
        """Why the day is not loaded."""
        if self.revision:
            return None
        return self.error or (self.unreadable[max(self.unreadable)] if self.unreadable else None)


DAYS = "commits/days/"


_DAY_KEY = re.compile(rf"{DAYS}([\w-]+)/(\d{{4}}-\d\d-\d\d)\.json")


class Days(NamedTuple):
    versioned: dict[str, tuple[str, DayRecord]]
    """By key: the version of the record's file, and what it holds."""
    lost: list[str]
    """The keys of the records that are damaged or missing. Each that was published is in `versioned` as it was then."""

    @property
    def records(self) -> dict[str, DayRecord]:
        return {key: record for key, (_, record) in self.versioned.items()}


def day_key(feed: str, day: date) -> str:
    return f"{DAYS}{feed}/{day}.json"


def day_named(key: str) -> tuple[str, date] | None:
    found = _DAY_KEY.fullmatch(key)
    try:
        return (found[1], date.fromisoformat(found[2])) if found else None
    except ValueError:
        return None
