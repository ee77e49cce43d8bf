"""HTTP to the configured service. No exception from requests leaves this package: their texts hold the key."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from urllib.parse import urlsplit

import requests
import urllib3.exceptions
from requests.adapters import HTTPAdapter

from ioclake import calendar
from ioclake.errors import IoclakeError, UsageError
from ioclake.settings import Secret, Settings, required, variable
from ioclake_pipelines.service.redaction import redact

ATTEMPTS = 4
CONNECTIONS = 32
MAX_WAIT_SECONDS = 60
# TLS failures that can only come before a request is sent.
_HANDSHAKE = re.compile(r"CERTIFICATE_VERIFY_FAILED|\w*HANDSHAKE_FAILURE|UNSUPPORTED_PROTOCOL|WRONG_VERSION_NUMBER")
_CHUNK = 1 << 16
_TIMEOUTS_PER_RESPONSE = 60


class ServiceUnusable(IoclakeError):
    """No other day or value would fare better, so the work stops."""


class Unreachable(ServiceUnusable):
    """No connection was made, so nothing was sent."""


class Interrupted(Exception):
    """The request may have arrived, but no whole response came back."""


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Redirects are the caller's to judge: requests would parse the address, and raise it, key and all."""


class Transport:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.base_url = checked_url(required(settings.base_url, "base_url"), "base_url").rstrip("/")
        parts = urlsplit(self.base_url)
        if parts.query or parts.fragment or "@" in parts.netloc:
            raise UsageError("IOCLAKE_BASE_URL must have no query, user or password. The key goes in IOCLAKE_API_KEY.")
        self._session = _Session()
        self._session.headers["User-Agent"] = f"ioclake/{version('ioclake')}"
        self._session.mount(f"{parts.scheme}://", HTTPAdapter(pool_maxsize=CONNECTIONS))

    def close(self) -> None:
        self._session.close()

    @contextmanager
    def request(
        self, method: str, url: str, parameters: dict[str, str], token: str | None = None
    ) -> Iterator[requests.Response]:
        def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
            # As `auth`, so that a ~/.netrc entry neither replaces the token nor is sent in its absence.
            if token:
                request.headers["Authorization"] = f"Bearer {token}"
            return request

        timeout = self.settings.timeout_seconds
        failure: Exception
        try:
            with self._session.request(
                method,
                url,
                params=parameters,
                auth=authorise,
                stream=True,
                allow_redirects=False,
                timeout=(min(timeout, 10), timeout),
            ) as response:
                yield response
            return
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            failure = self._explain(error, urlsplit(url).netloc)
        # Outside the handler, so that the original is not even its __context__, which Dagster would record.
        raise failure

    def chunks(self, response: requests.Response) -> Iterator[bytes]:
        """The body. The timeout is per read, so a trickle needs a deadline too."""
        allowed = self.settings.timeout_seconds * _TIMEOUTS_PER_RESPONSE
        deadline = time.monotonic() + allowed
        while chunk := response.raw.read1(_CHUNK, decode_content=True):
            if time.monotonic() > deadline:
                raise Interrupted(f"the response took over {allowed:g} seconds")
            yield chunk

    def pause(self, attempt: int, retry_after: float | None = None) -> float:
        """Seconds to wait after the given attempt, the first being 1."""
        return min(max(retry_after or 0, self.settings.backoff_seconds * 2.0 ** (attempt - 1)), MAX_WAIT_SECONDS)

    def _explain(self, error: Exception, host: str) -> Exception:
        cause = getattr(error.args[0], "reason", error.args[0]) if error.args else error
        if isinstance(error, urllib3.exceptions.ReadTimeoutError | requests.ReadTimeout):
            return Interrupted(f"the service sent nothing for {self.settings.timeout_seconds:g} seconds")
        if isinstance(error, urllib3.exceptions.ProtocolError):
            return Interrupted("the response was cut off")
        if isinstance(cause, urllib3.exceptions.NameResolutionError):
            why = "its name does not resolve"
        elif isinstance(cause, urllib3.exceptions.NewConnectionError):
            why = getattr(cause.__cause__, "strerror", None) or "no connection"
        elif isinstance(error, requests.ConnectTimeout):
            why = "the connection timed out"
        elif isinstance(error, requests.exceptions.ProxyError):
            why = "the proxy failed"
        elif isinstance(error, requests.exceptions.SSLError) and (refusal := _HANDSHAKE.search(str(cause))):
            why = f"TLS failed with {refusal[0]}"
        else:
            return Interrupted(f"the connection broke ({type(cause).__name__})")
        return Unreachable(
            redact.text(f"The service at {host} cannot be reached ({why}). Check IOCLAKE_BASE_URL and the network.")
        )


def credential(secret: Secret | None, field: str) -> str:
    text = required(secret, field).reveal()
    if not (text.isascii() and text.isprintable()):
        raise UsageError(f"{variable(field)} holds a line break or a character that is not ASCII. Paste it again.")
    redact.add(text)
    return text


def checked_url(url: str, field: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in url
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f"{variable(field)} must be an address that starts with https:// or http://.")
    return url


def retry_after(response: requests.Response) -> float | None:
    text = response.headers.get("Retry-After", "").strip()
    try:
        return float(text) if text.isdecimal() else (parsedate_to_datetime(text) - calendar.now()).total_seconds()
    except (TypeError, ValueError):
        return None
