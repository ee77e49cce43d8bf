"""Downloading one day's package."""

import time
from datetime import date
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from ioclake.errors import IoclakeError
from ioclake.quota.ledger import Outcome
from ioclake.settings import Settings
from ioclake.sources.feeds import Feed
from ioclake_pipelines.feeds.stix import PackageError, check_archive
from ioclake_pipelines.service import protocol
from ioclake_pipelines.service.redaction import redact
from ioclake_pipelines.service.transport import (
    ATTEMPTS,
    MAX_WAIT_SECONDS,
    Interrupted,
    Limits,
    Overdue,
    ServiceUnusable,
    TooLarge,
    Transport,
    Unreachable,
    credential,
    retry_after,
    save_body,
)

LIMITS = Limits(timeouts=10, size=4 << 30)
_MAX_REDIRECTS = 5
_ERROR_BYTES = 1 << 16
_PATIENCE_DAYS = 3


class DownloadFailed(IoclakeError):
    """This day brought no intact ZIP. Other days may."""


class Unpublished(DownloadFailed):
    """The service does not have this day."""


class TransientError(DownloadFailed):
    """Worth another attempt."""


class FeedClient:
    def __init__(self, settings: Settings) -> None:
        self.transport = Transport(settings)
        self._field = "feed_token" if settings.feed_token else "api_key"
        self._token = credential(settings.feed_token or settings.api_key, self._field)
        self._failures_in_a_row = self._overdue_in_a_row = 0
        self._held_until = 0.0

    def close(self) -> None:
        self.transport.close()

    def download(self, feed: Feed, day: date, target: Path) -> None:
        """Leave the intact ZIP at `target`, or raise."""
        time.sleep(max(0, self._held_until - time.monotonic()))
        retrying = Retrying(
            retry=retry_if_exception_type((TransientError, Unreachable)),
            # In an outage, backing off for each of 180 packages would take an hour.
            stop=stop_after_attempt(ATTEMPTS if self._failures_in_a_row < _PATIENCE_DAYS else 1),
            wait=lambda state: self.transport.pause(state.attempt_number, self._held_until - time.monotonic()),
            reraise=True,
        )
        try:
            retrying(self._try, feed, day, target)
        except (TransientError, Unreachable) as error:
            self._failures_in_a_row += _PATIENCE_DAYS if isinstance(error, Unreachable) else 1
            raise
        self._failures_in_a_row = self._overdue_in_a_row = 0

    def _try(self, feed: Feed, day: date, target: Path) -> None:
        try:
            status = self._save(feed, day, target)
        except Overdue as error:
            self._overdue_in_a_row += 1
            failure = DownloadFailed if self._overdue_in_a_row < _PATIENCE_DAYS else ServiceUnusable
            raise failure(f"The download failed: {error}. On a slow line, raise IOCLAKE_TIMEOUT_SECONDS.") from None
        except Interrupted as error:
            failure = DownloadFailed if isinstance(error, TooLarge) else TransientError
            raise failure(f"The download failed: {error}.") from None
        with target.open("rb") as file:
            head = file.read(_ERROR_BYTES)
        if status != 200 or not head.startswith(b"PK"):
            raise self._failure(status, redact.data(head))
        try:
            check_archive(target)
        except PackageError as error:
            raise TransientError(str(error)) from None

    def _save(self, feed: Feed, day: date, target: Path) -> int:
        transport = self.transport
        path, parameters = protocol.feed_request(transport.settings, feed, day)
        url, token = transport.base_url + path, self._token
        for _ in range(_MAX_REDIRECTS):
            with transport.request("GET", url, parameters, LIMITS, token) as response:
                if not response.is_redirect:
                    with target.open("wb") as file:
                        save_body(response, file, LIMITS)
                    # It holds for the next day's request too.
                    self._held_until = time.monotonic() + min(retry_after(response) or 0, MAX_WAIT_SECONDS)
                    return response.status_code
                url, own = self._redirected(url, response.headers["Location"])
                parameters, token = {}, token if own else ""
        raise DownloadFailed(f"The service redirected the download over {_MAX_REDIRECTS} times.")

    def _redirected(self, url: str, location: str) -> tuple[str, bool]:
        """Where a redirect leads, and whether that is the service itself."""
        try:
            url = urljoin(url, location)
            parts = urlsplit(url)
        except ValueError:
            raise DownloadFailed("The service redirected the download to something that is no address.") from None
        if parts[:2] == urlsplit(self.transport.base_url)[:2]:
            return url, True
        allowed = [host.lower() for host in self.transport.settings.redirect_hosts]
        plain = parts.scheme in ("http", "https") and not {"@", "\\"} & set(parts.netloc)
        if plain and (parts.hostname in allowed or parts.netloc in allowed) and redact.text(url) == url:
            return url, False
        raise DownloadFailed(
            redact.text(
                f"The service redirected the download to {parts.scheme}://{parts.netloc}, which was not followed. "
                "To follow it, without the token, add its host to IOCLAKE_REDIRECT_HOSTS."
            )
        )

    def _failure(self, status: int, body: bytes) -> IoclakeError:
        outcome, words = protocol.classify(status, body)
        match Outcome.NO_DATA if status == 404 else outcome:
            case Outcome.BAD_KEY:
                return ServiceUnusable(
                    f"The service refused the feed token ({words}). Check IOCLAKE_{self._field.upper()}, and that "
                    "this machine's address is bound to it."
                )
            case Outcome.NO_DATA | Outcome.IN_PROGRESS:
                return Unpublished(f"The service does not have this day ({words}).")
            case Outcome.NO_ACCESS:
                return DownloadFailed(f"The key has no access to this feed ({words}).")
            case Outcome.QUOTA_SPENT:
                return DownloadFailed(f"The feed's quota is spent for today ({words}).")
            case Outcome.RATE_LIMITED | Outcome.FAILED | Outcome.UNREADABLE:
                return TransientError(f"The service sent no ZIP, but an error ({words}).")
        return DownloadFailed(f"The service sent no ZIP, but a JSON message ({words}).")
