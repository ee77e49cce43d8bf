"""Loading one feed's day: fetch or import its package, parse it, and say what came of that."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from pathlib import Path

from ioclake import calendar
from ioclake.errors import UsageError
from ioclake.settings import Settings
from ioclake.sources.feeds import Feed, subscribed
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import RawFile, Warehouse, file_sha256
from ioclake.text import counted
from ioclake_pipelines.feeds import doubts
from ioclake_pipelines.feeds.packages import (
    DOWNLOAD,
    IMPORT,
    address_fingerprint,
    day_lock,
    download_day,
    import_day,
    loaded_package,
    note_settled,
    refuse_future_day,
    revisions,
    usable_download,
)
from ioclake_pipelines.feeds.parse import parse_day
from ioclake_pipelines.feeds.records import read_record
from ioclake_pipelines.service.downloads import DownloadFailed
from ioclake_pipelines.service.feeds import DayRefused, FeedClient, FeedRefused, Unpublished


class Outcome(StrEnum):
    LOADED = "loaded"
    HELD = "held"
    UNPUBLISHED = "unpublished"
    EXPIRED = "expired"
    FAILED = "failed"
    SET_ASIDE = "set_aside"
    """The service's new package is doubted. It is kept in raw/, and the better one stays loaded."""


@dataclass
class DayResult:
    record: DayRecord
    outcome: Outcome = Outcome.HELD
    package: RawFile | None = None
    fetched: bool = False
    """The service sent the package just now, changed or not."""
    messages: list[str] = field(default_factory=list)
    """For a person. If the day failed, they give the cause."""

    def say(self, message: str, outcome: Outcome | None = None) -> None:
        self.messages.append(f"{self.record.feed} {self.record.day}: {message}")
        self.outcome = outcome or self.outcome


def check_import(warehouse: Warehouse, feed: Feed, day: date, file: Path, replace: bool) -> None:
    refuse_future_day(day)
    if replace or not read_record(warehouse, feed, day).revision:
        return
    # The same file again finishes an import that was interrupted. A pipe can be read only once.
    repeated = [one.sha256 for one in revisions(warehouse, feed, day)[-1:] if one.label == IMPORT]
    if not (file.is_file() and file_sha256(file) in repeated):
        raise UsageError(
            f"{feed} {day} is already loaded. If this file is not the service's, give it a feed of its own, as in "
            "`--feed acme-report`. Otherwise add --replace to supersede the day; both stay in raw/."
        )


def load_day(
    warehouse: Warehouse,
    settings: Settings,
    feed: Feed,
    day: date,
    *,
    client: Callable[[], FeedClient],
    refetch: bool = False,
    import_file: Path | None = None,
) -> DayResult:
    """Do what the day needs. Raises only what would stop other days too. The client is made only for a download."""
    with day_lock(warehouse, feed, day):
        before = read_record(warehouse, feed, day)
        result = DayResult(before)
        if import_file:
            result.package = import_day(warehouse, feed, day, import_file)
        else:
            _fetch(warehouse, settings, client, result, refetch)
        result.record = parse_day(warehouse, feed, day)
        _judge(result, before)
        _note_if_settled(warehouse, result, before)
    return result


def _fetch(
    warehouse: Warehouse, settings: Settings, client: Callable[[], FeedClient], result: DayResult, refetch: bool
) -> None:
    before = result.record
    feed, day = before.feed, before.day
    if not calendar.in_window(day) or feed not in subscribed(settings):
        if held := revisions(warehouse, feed, day):
            result.package = held[-1]
        elif feed not in subscribed(settings):
            result.say("The feed is turned off in IOCLAKE_FEEDS_OFF, so it was not fetched.", Outcome.UNPUBLISHED)
        elif day < calendar.window_start():
            result.say(f"The service keeps a day for {calendar.WINDOW_DAYS} days, so this one has expired.")
            result.outcome = Outcome.EXPIRED
        else:
            result.say("The day is not over, so it has no package yet.", Outcome.UNPUBLISHED)
        return
    usual = doubts.read_usual_listings(warehouse, feed, day) if before.downloaded else 0
    look = before.downloaded and doubts.needs_another_look(before, usual, recheck=settings.recheck)
    if not (refetch or look) and (package := usable_download(before, revisions(warehouse, feed, day))):
        result.package = package
        return
    try:
        result.package = download_day(warehouse, client(), feed, day, address_fingerprint(settings))
        result.fetched = True
    except DownloadFailed as error:
        if isinstance(error, Unpublished):
            result.say(str(error), Outcome.HELD if before.revision else Outcome.UNPUBLISHED)
        elif look and not refetch and not doubts.doubt(before, usual):
            result.say(f"The day is loaded, but a look for corrections failed, and will be tried again. {error}")
        elif isinstance(error, FeedRefused | DayRefused):  # without the day, so that it is said once for all days
            result.messages, result.outcome = [str(error)], Outcome.FAILED
        else:
            result.say(str(error), Outcome.FAILED)


def _judge(result: DayResult, before: DayRecord) -> None:
    record, package = result.record, result.package
    if package and package.key in record.unreadable:
        kept = " The earlier revision stays loaded." if record.revision else ""
        result.say(f"{record.unreadable[package.key]} The package is kept in raw/.{kept}", Outcome.FAILED)
    elif record.unreadable and not record.revision and not record.error:
        result.say(str(record.problem), Outcome.FAILED)
    elif result.outcome == Outcome.FAILED:
        return
    elif (record.revision, record.files) != (before.revision, before.files):
        result.outcome = Outcome.LOADED
        if change := _replacement(before, record):
            result.say(change)
    elif not record.revision and result.outcome == Outcome.HELD:
        result.outcome = Outcome.EXPIRED if record.day < calendar.window_start() else Outcome.UNPUBLISHED
    if package and record.revision and package.key in record.parsed:
        if result.fetched and package.key > record.revision:
            result.say(
                f"The service's package has {counted(record.parsed[package.key].listings, 'listing')}, so it is "
                f"doubted, and the one with {record.listings:,} stays loaded. To load it all the same, "
                f"`ioclake import --replace` this file of the warehouse: {package.key}",
                Outcome.SET_ASIDE,
            )
        elif package.label == IMPORT and not record.downloaded and record.day >= calendar.window_start():
            result.say(
                "The service hands out this day too. Its package will replace this import when it is downloaded. "
                "To keep the imported values, give them a feed of their own, as in `--feed acme-report`."
            )


def _note_if_settled(warehouse: Warehouse, result: DayResult, before: DayRecord) -> None:
    record = result.record
    if not (before.revision and record.revision and doubts.is_settled(record)) or doubts.is_settled(before):
        return
    if doubts.doubt(before, doubts.read_usual_listings(warehouse, record.feed, record.day)):
        note_settled(warehouse, record.feed, record.day)
        result.say("The service has sent the same listings for days, so the day was quiet, and is no longer doubted.")


def _replacement(before: DayRecord, record: DayRecord) -> str | None:
    old, new = loaded_package(before), loaded_package(record)
    if not old or not new or old == new or new.label != DOWNLOAD:
        return None
    sizes = f"{counted(record.listings, 'listing')} in place of {before.listings:,}"
    if old.label == IMPORT:
        return f"The download replaces the import, with {sizes}. The import stays in raw/: {old.key}"
    return f"Another revision of the package is loaded, with {sizes}."
