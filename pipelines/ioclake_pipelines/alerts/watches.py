"""Telling the webhook of watched indicators."""

from ioclake.catalog.views import working_views
from ioclake.settings import Settings
from ioclake.storage.engine import read_sql, stream_rows
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.alerts.webhook import Alert, alert_once


def alert_watched(warehouse: Warehouse, settings: Settings) -> int:
    """One message of the active watched indicators that it has not heard of. Returns how many those were."""
    if settings.webhook_url is None:
        return 0
    with working_views(warehouse, settings, ["watched"]) as connection:
        connection.execute(read_sql(__file__, "watches"))
        alerts = (Alert(*row) for row in stream_rows(connection))
        return alert_once(warehouse, settings, "watches", "New watched indicators:", alerts)
