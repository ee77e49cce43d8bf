"""The days that an earlier reader parsed."""

from ioclake.catalog.feeds import READER_VERSION
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds.load import day_lock, parse_day


def parse_outdated_days(warehouse: Warehouse) -> None:
    """Parse their stored packages again. Each day is committed by itself, so an interrupted pass is not repeated."""
    for record in warehouse.day_records():
        if record.reader_version != READER_VERSION and (record.revision or record.unreadable):
            with day_lock(warehouse, record.feed, record.day):
                parse_day(warehouse, record.feed, record.day)
