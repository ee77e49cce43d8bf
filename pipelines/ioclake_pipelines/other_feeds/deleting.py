"""Deleting a feed, or one import, for good. Repeating either finishes it."""

from datetime import date
from pathlib import Path

from msgspec.structs import asdict

from ioclake.catalog.declared import FEED_LOG
from ioclake.catalog.exports import DELETED_MARKINGS
from ioclake.catalog.views import open_views, working_views
from ioclake.curation.decisions import record
from ioclake.errors import UsageError
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS
from ioclake.storage.day_records import DAYS, DayRecord
from ioclake.storage.derive import Draft
from ioclake.storage.engine import read_sql
from ioclake.storage.manifest import OBJECTS
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.feeds.other.days import finish_days
from ioclake_pipelines.feeds.other.packages import packages_of
from ioclake_pipelines.feeds.packages import PACKAGES, day_lock
from ioclake_pipelines.feeds.parse import parse_day
from ioclake_pipelines.other_feeds.declaring import check_name, feed_lock, find
from ioclake_pipelines.other_feeds.imports import Import, imports_of
from ioclake_pipelines.other_feeds.misp_feed import events_folder
from ioclake_pipelines.other_feeds.state import state_key
from ioclake_pipelines.publish.days import SUMMARY
from ioclake_pipelines.publish.indicators import publish_catalog, publish_indicators


def what_goes(warehouse: Warehouse, settings: Settings, name: str) -> str:
    check_name(name)
    with open_views(warehouse, settings, [FEED_LOG.name]) as connection:
        once_declared = connection.execute(f"FROM {FEED_LOG.name} WHERE feed = ?", [name]).fetchone()
    packages = packages_of(warehouse, name)
    if not once_declared and not packages:
        find(warehouse, settings, name)  # raises the error for a feed that does not exist
    records = [one for one in warehouse.day_records() if one.feed == name]
    return (
        f"Removing {name} deletes {counted(len(packages), 'raw file')} and "
        f"{counted(sum(one.listings for one in records), 'listing')}, of {counted(len(records), 'day')}. "
        "Values that no other feed holds leave the exports. Sightings and the service's answers stay."
    )


def keep_markings(warehouse: Warehouse, settings: Settings, feed: str, day: date | None = None) -> None:
    """For listings that are about to go. An answer stays, and would make its value an unmarked related one."""
    publish_indicators(warehouse, settings)
    views = ["listings", "_indicator_summary", "_question", "_report_index", DELETED_MARKINGS.name]
    with working_views(warehouse, settings, [*views, "_enrichment_state"]) as connection:
        rows = connection.execute(read_sql(__file__, "going_markings"), [feed, day]).fetchall()
    record(warehouse, DELETED_MARKINGS, "entry", *({"value": value, "tlp": tlp} for value, tlp in rows))


def remove_feed(warehouse: Warehouse, settings: Settings, name: str) -> None:
    """From raw/, from the tables, and from the superseded files that readers may still have."""
    store, days = warehouse.store, f"{DAYS}{name}/"

    def forget(draft: Draft) -> None:
        folders = f"{PACKAGES}feed={name}/", days, events_folder(name)
        store.each(store.delete, [key for folder in folders for key in store.keys(folder)])
        draft.manifest.days = {key: day for key, day in draft.manifest.days.items() if not key.startswith(days)}
        draft.expire(SUMMARY)

    with feed_lock(warehouse, name):
        keep_markings(warehouse, settings, name)
        # Before any file goes, so that from now on it is neither fetched nor exported.
        record(warehouse, FEED_LOG, "remove", {"feed": name})
        store.delete(state_key(name))
        publish_catalog(warehouse, settings, first=forget, purge=True)
        store.each(store.delete, [key for key in store.keys(OBJECTS) if f"/feed={name}/" in key])


def undo_import(warehouse: Warehouse, settings: Settings, name: str, which: str) -> list[Import]:
    """Delete the import with this id, or of the file with this name. Returns those that there were."""
    if name not in FEEDS:
        check_name(name)
    with feed_lock(warehouse, name):
        terms = {"feed": name} if name in FEEDS else asdict(find(warehouse, settings, name))
        file = Path(which).name
        chosen = [one for one in imports_of(warehouse, name) if one.id == which or (file and one.file == file)]
        if len(chosen) > 1:
            ids = ", ".join(f"{one.id} ({one.day})" for one in chosen)
            raise UsageError(f"{name} has {len(chosen)} imports of that name. Choose one by its id: {ids}.")
        for one in chosen:
            keep_markings(warehouse, settings, name, one.day)
            with day_lock(warehouse, name, one.day):
                # First, since a record that names a package which is gone would mean that the package was lost.
                empty = DayRecord(feed=name, day=one.day)
                warehouse.commit(empty.key, empty)
                warehouse.store.delete(one.package.key)
                parse_day(warehouse, name, one.day)
            record(warehouse, FEED_LOG, "undo", terms)  # the exports take their time of change from this log
        finish_days(warehouse, name)
        # The summary's layers would keep some rows that have gone, so it is made anew.
        publish_catalog(warehouse, settings, first=lambda draft: draft.expire(SUMMARY), purge=True)
    return chosen
