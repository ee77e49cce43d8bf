"""Deleting rows for good: from raw/, from the tables, and from the superseded files that readers may still have."""

from ioclake.settings import Settings
from ioclake.storage.day_records import DAYS
from ioclake.storage.derive import Draft
from ioclake.storage.manifest import OBJECTS
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds.packages import PACKAGES
from ioclake_pipelines.publish.days import SUMMARY
from ioclake_pipelines.publish.indicators import publish_catalog


def delete_feed(warehouse: Warehouse, settings: Settings, feed: str) -> list[str]:
    """Safe to repeat, which also finishes one that was killed. Returns any damage found."""
    store, records = warehouse.store, f"{DAYS}{feed}/"

    def forget(draft: Draft) -> None:
        store.each(store.delete, [*store.keys(f"{PACKAGES}feed={feed}/"), *store.keys(records)])
        draft.manifest.days = {key: day for key, day in draft.manifest.days.items() if not key.startswith(records)}
        draft.expire(SUMMARY)

    damage = publish_catalog(warehouse, settings, first=forget, purge=True)
    store.each(store.delete, [key for key in store.keys(OBJECTS) if f"/feed={feed}/" in key])
    return damage


def purge(warehouse: Warehouse, settings: Settings) -> list[str]:
    """Publish, and leave no file with a row that has gone. The summary's layers would keep some, so it is made anew."""
    return publish_catalog(warehouse, settings, first=lambda draft: draft.expire(SUMMARY), purge=True)
