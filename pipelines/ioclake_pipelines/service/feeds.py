"""Downloading one day's package from the service."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from requests import Response

from ioclake import calendar
from ioclake.errors import IoclakeError
from ioclake.quota.ledger import Outcome
from ioclake.settings import Settings
from ioclake.sources.feeds import Feed
from ioclake_pipelines.service import protocol
from ioclake_pipelines.service.downloads import Downloader, DownloadFailed, TransientError
from ioclake_pipelines.service.redaction import redact
from ioclake_pipelines.service.transport import ServiceUnusable, Transport, credential, service_url

_ERROR_BYTES = 1 << 16


class Unpublished(DownloadFailed):
    """The service does not have this day."""


class FeedRefused(DownloadFailed):
    """No other day of this feed would fare better. The other feed may."""


class DayRefused(DownloadFailed):
    """The key may not choose a day. It may still have the newest package, which needs no parameter."""


class FeedClient:
    def __init__(self, settings: Settings) -> None:
        self._base_url = service_url(settings)
        self.transport = Transport(settings, self._base_url)
        self._downloader = Downloader(self.transport)
        self._field = "feed_token" if settings.feed_token else "api_key"
        self._token = credential(settings.feed_token or settings.api_key, self._field)
        self._refused: dict[Feed, str] = {}

    def close(self) -> None:
        self.transport.close()

    def download(self, feed: Feed, day: date, target: Path, check_zip: Callable[[Path], None]) -> None:
        """Leave the ZIP at `target`, or raise. One for which `check_zip` raises IoclakeError is asked for again."""

        def check(response: Response) -> None:
            with target.open("rb") as file:
                head = file.read(_ERROR_BYTES)
            if response.status_code != 200 or not head.startswith(b"PK"):
                raise self._failure(feed, day, response.status_code, redact.data(head))
            try:
                check_zip(target)
            except IoclakeError as error:
                raise TransientError(str(error)) from None

        if feed in self._refused:
            raise FeedRefused(self._refused[feed])
        path, parameters = protocol.feed_request(self.transport.settings, feed, day)
        url, token = self._base_url + path, {"Authorization": f"Bearer {self._token}"}
        try:
            self._downloader.download(url, target, parameters=parameters, credentials=token, check=check)
        except FeedRefused as error:
            self._refused[feed] = str(error)
            raise
        except DayRefused:
            if day != calendar.yesterday():
                raise
            self._downloader.download(url, target, credentials=token, check=check)

    def _failure(self, feed: Feed, day: date, status: int, body: bytes) -> IoclakeError:
        outcome, words = protocol.classify(status, body)
        about_day = protocol.named_parameter(words) == self.transport.settings.feed_date_parameter
        match Outcome.NO_DATA if status == 404 else outcome:
            case Outcome.BAD_KEY:
                remedy = protocol.key_remedy(words, self._field)
                return ServiceUnusable(f"The service refused the feed token ({words}). {remedy}")
            case Outcome.NO_DATA | Outcome.IN_PROGRESS:
                return Unpublished(f"The service does not have this day ({words}).")
            case Outcome.NO_ACCESS if about_day:
                return DayRefused(
                    f"The key may not choose a day of the {feed} feed ({words}), so it gets only yesterday's package. "
                    "Ask the vendor for access to earlier days."
                )
            case Outcome.NO_ACCESS:
                return FeedRefused(
                    f"The key has no access to the {feed} feed ({words}). Feeds are sold one by one. If you have not "
                    f"bought this one, set IOCLAKE_FEEDS_OFF={feed}."
                )
            case Outcome.QUOTA_SPENT:
                return FeedRefused(protocol.spent_quota(words, f"the {feed} feed"))
            case _ if about_day:
                # The contract gives the feeds no "not found", so this is its only way to say that a day is not out yet.
                failure = Unpublished if day >= calendar.yesterday() else DownloadFailed
                return failure(f"The service does not have this day ({words}).")
            case _ if change := protocol.request_remedy(words):
                return FeedRefused(f"The service does not take our request for the {feed} feed ({words}). {change}")
            case Outcome.RATE_LIMITED | Outcome.FAILED | Outcome.UNREADABLE:
                return TransientError(f"The service sent no ZIP, but an error ({words}).")
        return DownloadFailed(f"The service sent no ZIP, but a JSON message ({words}).")
