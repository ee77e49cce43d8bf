"""What the webhook hears of: watched indicators, and sightings. Each function returns how many values were new."""

from typing import Any

from ioclake.catalog.views import names_in, working_views
from ioclake.settings import Settings
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.alerts.values import Alert, alert_once

_HEADINGS = {
    "sightings": "Active indicators were seen in our logs:",
    "related-sightings": "Values that no feed lists, but that the service calls malicious, were seen in our logs:",
    "possible-visits": "Possible visits to active URLs on these hosts, in logs that show no page:",
}


def alert_watched(warehouse: Warehouse, settings: Settings) -> int:
    alerts = (Alert(*row) for row in _rows(warehouse, settings, "watches"))
    return alert_once(warehouse, settings, "watches", "New watched indicators:", alerts)


def announce_sightings(warehouse: Warehouse, settings: Settings) -> int:
    alerts: dict[str, list[Alert]] = {topic: [] for topic in _HEADINGS}
    for topic, kind, value, clients, events, family, tlp in _rows(warehouse, settings, "sighted"):
        detail = f"{counted(clients, 'client') if clients else 'no client named'}, {counted(events, 'event')}"
        alerts[topic].append(Alert(kind, value, detail, family or "", tlp))
    return sum(alert_once(warehouse, settings, topic, _HEADINGS[topic], some) for topic, some in alerts.items())


def _rows(warehouse: Warehouse, settings: Settings, name: str) -> list[tuple[Any, ...]]:
    if settings.webhook_url is None:
        return []
    query = read_sql(__file__, name)
    with working_views(warehouse, settings, names_in(query)) as connection:
        return connection.execute(query).fetchall()
