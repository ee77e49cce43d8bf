"""Deleting a feed, or one import, for good. Repeating either finishes it."""

from pathlib import Path

from msgspec.structs import asdict

from ioclake import calendar
from ioclake.catalog.declared import FEED_LOG
from ioclake.catalog.views import open_views
from ioclake.errors import UsageError
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS
from ioclake.storage import logs
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.feeds.other.days import finish_days
from ioclake_pipelines.feeds.other.packages import packages_of
from ioclake_pipelines.feeds.packages import day_lock
from ioclake_pipelines.feeds.parse import parse_day
from ioclake_pipelines.other_feeds.declaring import check_name, feed_lock, find
from ioclake_pipelines.other_feeds.imports import Import, imports_of
from ioclake_pipelines.other_feeds.state import state_key
from ioclake_pipelines.publish.deletion import delete_feed, purge


def what_goes(warehouse: Warehouse, settings: Settings, name: str) -> str:
    check_name(name)
    with open_views(warehouse, settings, [FEED_LOG.name]) as connection:
        once_declared = connection.execute(f"FROM {FEED_LOG.name} WHERE feed = ?", [name]).fetchone()
    packages = packages_of(warehouse, name)
    if not once_declared and not packages:
        find(warehouse, settings, name)  # raises the error for a feed that does not exist
    records = [record for record in warehouse.day_records() if record.feed == name]
    return (
        f"Removing {name} deletes {counted(len(packages), 'raw file')} and "
        f"{counted(sum(record.listings for record in records), 'listing')}, of {counted(len(records), 'day')}. "
        "Values that no other feed holds leave the exports. Sightings and the service's answers stay."
    )


def remove_feed(warehouse: Warehouse, settings: Settings, name: str) -> None:
    with feed_lock(warehouse, name):
        # First, so that from now on it is neither fetched nor exported.
        logs.append(warehouse, FEED_LOG, [{"feed": name, "recorded_at": calendar.now()}], "remove")
        warehouse.store.delete(state_key(name))
        delete_feed(warehouse, settings, name)


def undo_import(warehouse: Warehouse, settings: Settings, name: str, which: str) -> list[Import]:
    """Delete the import with this id, or of the file with this name. Returns those that there were."""
    if name not in FEEDS:
        find(warehouse, settings, name)
    with feed_lock(warehouse, name):
        file = Path(which).name
        chosen = [one for one in imports_of(warehouse, name) if one.id == which or (file and one.file == file)]
        if len(chosen) > 1:
            ids = ", ".join(f"{one.id} ({one.day})" for one in chosen)
            raise UsageError(f"{name} has {len(chosen)} imports of that name. Choose one by its id: {ids}.")
        for one in chosen:
            with day_lock(warehouse, name, one.day):
                # First, since a record that names a package which is gone would mean that the package was lost.
                record = DayRecord(feed=name, day=one.day)
                warehouse.commit(record.key, record)
                warehouse.store.delete(one.package.key)
                parse_day(warehouse, name, one.day)
        if chosen:
            # The exports take their time of change from this log.
            entry = {"feed": name} if name in FEEDS else asdict(find(warehouse, settings, name))
            logs.append(warehouse, FEED_LOG, [entry | {"recorded_at": calendar.now()}], "undo")
        finish_days(warehouse, name)
        purge(warehouse, settings)
    return chosen
