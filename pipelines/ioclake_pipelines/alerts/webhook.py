"""Telling a Slack-compatible webhook."""

import html
from collections.abc import Callable, Collection

import requests

from ioclake.errors import IoclakeError
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.service.connections import DeadlineSession, start_exchange
from ioclake_pipelines.service.redaction import redact
from ioclake_pipelines.service.transport import checked_url

_SECONDS = 15
MAX_LENGTH = 3000


def send_alert(settings: Settings, message: str) -> None:
    """Does nothing without IOCLAKE_WEBHOOK_URL. The address is a secret, so no error repeats it."""
    if settings.webhook_url is None:
        return
    url = checked_url(settings.webhook_url.reveal(), "IOCLAKE_WEBHOOK_URL", allow_http=settings.allow_http)
    redact.add(requests.Request("POST", url).prepare().path_url)
    # Escaped, so that feed text cannot mention a channel or make a link. Slack must not visit one either.
    text = html.escape(redact.text(f"ioclake at {settings.home}: {message}")[:MAX_LENGTH], quote=False)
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
