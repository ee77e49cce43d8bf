"""A decision is an entry in a log in raw/. Each is checked against the earlier ones, and then recorded."""

from contextlib import AbstractContextManager

from ioclake import calendar
from ioclake.catalog.views import working_views
from ioclake.settings import Settings
from ioclake.storage.engine import Connection
from ioclake.storage.logs import Row, append, publish_logs
from ioclake.storage.table import Log
from ioclake.storage.warehouse import Warehouse


def deciding(warehouse: Warehouse, settings: Settings, log: Log, *views: str) -> AbstractContextManager[Connection]:
    """Views that show all of the log, with what an interrupted command stored but did not publish."""
    publish_logs(warehouse, [log])
    return working_views(warehouse, settings, [log.name, *views])


def record(warehouse: Warehouse, log: Log, label: str, *rows: Row) -> None:
    now = calendar.now()
    append(warehouse, log, [{"recorded_at": now, **row} for row in rows], label)
