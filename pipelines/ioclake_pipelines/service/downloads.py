"""Downloading from any configured address to a file, with limits, retries and care over redirects."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from requests import Response
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from ioclake.errors import IoclakeError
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
    retry_after,
    save_body,
)

LIMITS = Limits(timeouts=10, size=4 << 30)
_MAX_REDIRECTS = 5
_PATIENCE = 3
"""After so many downloads in a row have failed, the fault is the server's and not the files'."""


class DownloadFailed(IoclakeError):
    """This download brought nothing to keep. Others may."""


class TransientError(DownloadFailed):
    """Worth another attempt."""


def check_status(response: Response) -> None:
    if response.status_code not in (200, 304):
        passing = response.status_code in (408, 429) or response.status_code >= 500
        raise (TransientError if passing else DownloadFailed)(f"The server answered HTTP {response.status_code}.")


class Downloader:
    """One for each server, since it remembers how that server has been doing."""

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self._failures_in_a_row = self._overdue_in_a_row = 0
        self._held_until = 0.0

    def download(
        self,
        url: str,
        target: Path,
        *,
        parameters: Mapping[str, str] = {},
        headers: Mapping[str, str] = {},
        credentials: Mapping[str, str] = {},
        check: Callable[[Response], None] = check_status,
        attempts: int = ATTEMPTS,
    ) -> Response:
        """Leave the body at `target`, and return the response for its status and headers.

        `credentials` are headers that never follow a redirect to another server. `check` judges each attempt, and
        raises TransientError to have another. Raises DownloadFailed or ServiceUnusable.
        """

        def attempt() -> Response:
            try:
                response = self._save(url, target, parameters, headers, credentials)
            except Interrupted as error:
                raise self._failure(error) from None
            check(response)
            return response

        time.sleep(max(0, self._held_until - time.monotonic()))
        retrying = Retrying(
            retry=retry_if_exception_type((TransientError, Unreachable)),
            # In an outage, backing off for each of 180 packages would take an hour.
            stop=stop_after_attempt(attempts if self._failures_in_a_row < _PATIENCE else 1),
            wait=lambda state: self.transport.pause(state.attempt_number, self._held_until - time.monotonic()),
            reraise=True,
        )
        try:
            response = retrying(attempt)
        except (TransientError, Unreachable) as error:
            self._failures_in_a_row += _PATIENCE if isinstance(error, Unreachable) else 1
            raise
        self._failures_in_a_row = self._overdue_in_a_row = 0
        return response

    def _failure(self, error: Interrupted) -> IoclakeError:
        if not isinstance(error, Overdue):
            return (DownloadFailed if isinstance(error, TooLarge) else TransientError)(f"The download failed: {error}.")
        self._overdue_in_a_row += 1
        failure = DownloadFailed if self._overdue_in_a_row < _PATIENCE else ServiceUnusable
        return failure(f"The download failed: {error}. On a slow line, raise IOCLAKE_TIMEOUT_SECONDS.")

    def _save(
        self,
        first: str,
        target: Path,
        parameters: Mapping[str, str],
        headers: Mapping[str, str],
        credentials: Mapping[str, str],
    ) -> Response:
        url = first
        for _ in range(_MAX_REDIRECTS):
            with self.transport.request("GET", url, parameters, LIMITS, {**headers, **credentials}) as response:
                if not response.is_redirect:
                    with target.open("wb") as file:
                        save_body(response, file, LIMITS)
                    # It holds for the next download too.
                    self._held_until = time.monotonic() + min(retry_after(response) or 0, MAX_WAIT_SECONDS)
                    return response
                url, own = self._redirected(first, url, response.headers["Location"])
                parameters, credentials = {}, credentials if own else {}
        raise DownloadFailed(f"The download was redirected over {_MAX_REDIRECTS} times.")

    def _redirected(self, first: str, url: str, location: str) -> tuple[str, bool]:
        """Where a redirect leads, and whether that is the server that was first asked."""
        try:
            url = urljoin(url, location)
            parts = urlsplit(url)
        except ValueError:
            raise DownloadFailed("The download was redirected to something that is no address.") from None
        if parts[:2] == urlsplit(first)[:2]:
            return url, True
        allowed = [host.lower() for host in self.transport.settings.redirect_hosts]
        plain = parts.scheme in ("http", "https") and not {"@", "\\"} & set(parts.netloc)
        if plain and (parts.hostname in allowed or parts.netloc in allowed) and redact.text(url) == url:
            return url, False
        raise DownloadFailed(
            redact.text(
                f"The download was redirected to {parts.scheme}://{parts.netloc}, which was not followed. "
                "To follow it, without the token, add its host to IOCLAKE_REDIRECT_HOSTS."
            )
        )
