"""Telling a Slack-compatible webhook."""

import html
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import requests

from ioclake.catalog.views import working_views
from ioclake.errors import IoclakeError
from ioclake.formatting import for_people
from ioclake.observables.kinds import defang
from ioclake.settings import Settings
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import Warehouse, fingerprint
from ioclake_pipelines.service.connections import DeadlineSession, start_exchange
from ioclake_pipelines.service.redaction import redact
from ioclake_pipelines.service.transport import checked_url

_SECONDS = 15
_MAX_LENGTH = 3000
_MAX_LINES = 20
_MAX_LINE_LENGTH = 300
# Left for the warehouse's address, the heading and the count of the rest.
_FRAME_LENGTH = 600


class Alert(NamedTuple):
    """News of one value. It is sent once for each scope, such as the name of a watch."""

    kind: str
    value: str
    detail: str = ""
    """Our own facts, such as counts, which are sent whatever the value's marking."""
    scope: str = ""
    about: str = ""
    """What the feeds or the service say of the value, which stays here if the value does. By default, its verdict
    and the family that may leave with it."""
    tlp: str | None = None
    """The marking of a value that is neither listed nor related. The gate looks up the others."""


def send_alert(settings: Settings, message: str) -> None:
    """Does nothing without IOCLAKE_WEBHOOK_URL. The address is a secret, so no error repeats it."""
    if settings.webhook_url is None:
        return
    url = checked_url(settings.webhook_url.reveal(), "IOCLAKE_WEBHOOK_URL", allow_http=settings.allow_http)
    redact.add(requests.Request("POST", url).prepare().path_url)
    # Escaped, so that feed text cannot mention a channel or make a link. Slack must not visit one either.
    text = html.escape(redact.text(f"ioclake at {settings.home}: {message}")[:_MAX_LENGTH], quote=False)
    payload = {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    try:
        start_exchange(_SECONDS)
        # As a stream, so that the body, which may never end, is not read.
        with DeadlineSession() as session, session.post(url, json=payload, timeout=_SECONDS, stream=True) as response:
            problem = f"HTTP {response.status_code}" if response.status_code >= 300 else None
    except requests.RequestException as error:
        problem = type(error).__name__
    except OSError as error:  # requests raises no error of its own for a CA file that is not there
        raise IoclakeError(f"The alert was not delivered ({error}). Check REQUESTS_CA_BUNDLE.") from None
    if problem:
        raise IoclakeError(f"The alert was not delivered ({problem}). Check IOCLAKE_WEBHOOK_URL.")


def alert_once(warehouse: Warehouse, settings: Settings, topic: str, heading: str, alerts: Iterable[Alert]) -> int:
    """Send one message of the alerts that this topic has not sent before. Returns how many those were.

    A value that is marked above the webhook's ceiling is masked.
    """
    if settings.webhook_url is None:
        return 0
    by_key: dict[str, Alert] = {}
    for alert in alerts:
        by_key.setdefault(fingerprint(alert.scope, alert.kind, alert.value)[:16], alert)

    def message(new: list[str]) -> str:
        shown = [by_key[key] for key in new[:_MAX_LINES]]
        view = "watched" if topic == "watches" else "sightings"
        return _listing(heading, _gated(warehouse, settings, shown), len(new), view)

    return send_once(warehouse, settings, topic, by_key, message)


def send_once(
    warehouse: Warehouse, settings: Settings, topic: str, keys: Collection[str], message: Callable[[list[str]], str]
) -> int:
    """Send a message about the keys that are new to this topic, and remember them once it is delivered."""
    if settings.webhook_url is None or not keys:
        return 0
    record = f"commits/alerts/{topic}.json"
    with warehouse.store.lock(f"alerts-{topic}"):
        # With a damaged record, an alert too many is better than none.
        sent = warehouse.read_if_intact(record, set[str]) or set()
        if new := [key for key in keys if key not in sent]:
            send_alert(settings, message(new))
            warehouse.commit(record, sorted(sent.union(new)))
    return len(new)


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
    lines, room = [], _MAX_LENGTH - _FRAME_LENGTH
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
