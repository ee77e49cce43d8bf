"""A message about values. Each is sent once, and masked if it is marked above the webhook's ceiling."""

from collections.abc import Iterable
from typing import NamedTuple

from ioclake.catalog.views import working_views
from ioclake.formatting import for_people
from ioclake.observables.kinds import defang
from ioclake.settings import Settings
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import Warehouse, fingerprint
from ioclake_pipelines.alerts.webhook import MAX_LENGTH, send_once

_MAX_LINES = 20
_MAX_LINE_LENGTH = 300
# Left for the warehouse's address, the heading and the count of the rest.
_FRAME_LENGTH = 600


class Alert(NamedTuple):
    kind: str
    value: str
    detail: str = ""
    """Our own facts, such as counts, which are sent whatever the value's marking."""
    about: str = ""
    """What the feeds or the service say of the value, which stays here if the value does. By default, its verdict
    and the family that may leave with it."""
    tlp: str | None = None
    """The marking of a value that is neither listed nor related. The gate looks up the others."""


def alert_once(warehouse: Warehouse, settings: Settings, topic: str, heading: str, alerts: Iterable[Alert]) -> int:
    """Send one message of the alerts that this topic has not sent before. Returns how many those were."""
    # The records of earlier releases have the empty first part.
    by_key = {fingerprint("", alert.kind, alert.value)[:16]: alert for alert in alerts}

    def message(new: list[str]) -> str:
        shown = [by_key[key] for key in new[:_MAX_LINES]]
        view = "watched" if topic == "watches" else "sightings"
        return _listing(heading, _gated(warehouse, settings, shown), len(new), view)

    return send_once(warehouse, settings, topic, by_key, message)


def _gated(warehouse: Warehouse, settings: Settings, alerts: list[Alert]) -> list[Alert]:
    """The alerts as they may leave. Only a masked one keeps its `tlp`, and it loses its value."""
    columns = [[getattr(alert, name) for alert in alerts] for name in ("kind", "value", "tlp")]
    with working_views(warehouse, settings, ["_related_markings", "_indicators", "_may_leave"]) as connection:
        rows = connection.execute(read_sql(__file__, "restrictions"), columns).fetchall()
    return [
        alert._replace(value="", about="", tlp=tlp) if tlp else alert._replace(about=alert.about or about, tlp=None)
        for alert, (tlp, about) in zip(alerts, rows, strict=True)
    ]


def _listing(heading: str, alerts: list[Alert], total: int, view: str) -> str:
    lines, room = [], MAX_LENGTH - _FRAME_LENGTH
    for alert in alerts:
        subject = f"A TLP:{alert.tlp.upper()} {alert.kind}" if alert.tlp else defang(alert.kind, alert.value)
        facts = ", ".join(filter(None, [alert.detail, alert.about]))
        line = for_people(f"{_cut(subject)}  {_cut(facts)}".rstrip())
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    if rest := total - len(lines):
        lines.append(f"and {rest:,} more")
    if any(alert.tlp for alert in alerts):
        lines.append(f'Marked values stay in the warehouse. To see them: ioclake sql "FROM {view}"')
    return "\n".join([for_people(heading), *lines])


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_LINE_LENGTH else f"{text[:_MAX_LINE_LENGTH]}..."
