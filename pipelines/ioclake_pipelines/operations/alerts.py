"""Telling a Slack-compatible webhook."""

import html

import requests

from ioclake.errors import IoclakeError
from ioclake.settings import Settings
from ioclake_pipelines.service.redaction import redact
from ioclake_pipelines.service.transport import checked_url

_MAX_LENGTH = 3000


def send_alert(settings: Settings, message: str) -> None:
    """Does nothing without IOCLAKE_WEBHOOK_URL. The address is a secret, so no error repeats it."""
    if settings.webhook_url is None:
        return
    url = checked_url(settings.webhook_url.reveal(), "webhook_url")
    redact.add(requests.Request("POST", url).prepare().path_url)
    # Escaped, so that feed text cannot mention a channel or make a link. Slack must not visit one either.
    text = html.escape(redact.text(f"ioclake at {settings.home}: {message}")[:_MAX_LENGTH], quote=False)
    payload = {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    try:
        status = requests.post(url, json=payload, timeout=15, allow_redirects=False).status_code
        problem = f"HTTP {status}" if status >= 300 else None
    except requests.RequestException as error:
        problem = type(error).__name__
    if problem:
        raise IoclakeError(f"The alert was not delivered ({problem}). Check IOCLAKE_WEBHOOK_URL.")
