"""HTTP to a configured address. No exception from requests leaves this package: their texts hold secrets."""

import os
import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import urlsplit

import requests
import urllib3.exceptions

from ioclake import calendar
from ioclake.errors import IoclakeError, UsageError
from ioclake.settings import Secret, Settings, required, variable
from ioclake_pipelines.service.connections import DeadlineSession, Exchange, start_exchange
from ioclake_pipelines.service.redaction import redact

ATTEMPTS = 4
CONNECTIONS = 32
MAX_WAIT_SECONDS = 60
_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_CHUNK = 1 << 16


class Limits(NamedTuple):
    """What one request may take."""

    timeouts: float
    """Its deadline, in multiples of IOCLAKE_TIMEOUT_SECONDS."""
    size: int
    """Bytes of body, after any decompression."""


class ServiceUnusable(IoclakeError):
    """No other day or value would fare better, so the work stops."""


class Unreachable(ServiceUnusable):
    """The request did not leave, so it cost nothing."""


class Interrupted(Exception):
    """The request may have arrived, but no whole response came back."""


class Overdue(Interrupted):
    """The response ran out its deadline."""


class TooLarge(Interrupted):
    """The response ran past the size limit."""


class Transport:
    """Requests to the server at `url`. It adds no credential of its own. `source` says where `url` is configured."""

    def __init__(self, settings: Settings, url: str, source: str = "IOCLAKE_BASE_URL") -> None:
        self.settings, self.url, self._source = settings, url, source
        self.clock_offset: timedelta | None = None
        """How far this machine's clock was ahead of a response's `Date`: the furthest either way, of all so far."""
        if urlsplit(url).scheme == "https":
            _check_ca_bundle()
        self._session = DeadlineSession(CONNECTIONS)

    def close(self) -> None:
        self._session.close()

    @contextmanager
    def request(
        self, method: str, url: str, parameters: Mapping[str, str], limits: Limits, headers: Mapping[str, str] = {}
    ) -> Iterator[requests.Response]:
        """A response whose body is still to be read. Raises Unreachable or Interrupted, also while it is read."""

        def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
            # As `auth`, so that a ~/.netrc entry neither replaces a token nor is sent in its absence.
            request.headers.update(headers)
            return request

        timeout = self.settings.timeout_seconds
        exchange = start_exchange(timeout * limits.timeouts)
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
                if response.status_code == requests.codes.proxy_authentication_required:
                    exchange.sent = False
                    raise requests.exceptions.ProxyError("407")
                if (offset := _clock_offset(response)) is not None:
                    self.clock_offset = max(offset, self.clock_offset or offset, key=abs)
                yield response
            return
        except (OSError, urllib3.exceptions.HTTPError) as error:
            if not exchange.sent:
                failure = _unreachable(error, urlsplit(url).netloc.rpartition("@")[2], self._source)
            elif isinstance(error, requests.RequestException | urllib3.exceptions.HTTPError):
                failure = _interrupted(error, exchange, timeout, limits)
            else:
                raise  # the caller's own, such as a full disk
        # Outside the handler, so that the original is not even its __context__, which Dagster would record.
        raise failure

    def pause(self, attempt: int, retry_after: float | None = None) -> float:
        """Seconds to wait after the given attempt, the first being 1."""
        return min(max(retry_after or 0, self.settings.backoff_seconds * 2.0 ** (attempt - 1)), MAX_WAIT_SECONDS)


def save_body(response: requests.Response, file: IO[bytes], limits: Limits) -> None:
    size = 0
    while chunk := response.raw.read1(_CHUNK, decode_content=True):
        size += len(chunk)
        if size > limits.size:
            raise TooLarge(f"the response was over the limit of {limits.size >> 20:,} MiB")
        file.write(chunk)


def credential(secret: Secret | None, field: str) -> str:
    text = required(secret, field).reveal()
    if not (text.isascii() and text.isprintable()):
        raise UsageError(f"{variable(field)} holds a line break or a character that is not ASCII. Paste it again.")
    redact.add(text)
    return text


def service_url(settings: Settings) -> str:
    url = checked_url(required(settings.base_url, "base_url"), "IOCLAKE_BASE_URL", allow_http=settings.allow_http)
    parts = urlsplit(url)
    if parts.query or parts.fragment or "@" in parts.netloc:
        raise UsageError("IOCLAKE_BASE_URL must have no query, user or password. The key goes in IOCLAKE_API_KEY.")
    return url.rstrip("/")


def checked_url(url: str, source: str, *, allow_http: bool) -> str:
    """`source` names the address in a message, which never repeats it: it may be a secret."""
    try:
        parts = urlsplit(url)
        # requests ends the host at a backslash and urlsplit does not, so they would disagree about where it leads.
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        valid = valid and " " not in url and "\\" not in parts.netloc
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f"{source} must be an address that starts with https://.")
    if parts.scheme == "http" and not (allow_http or _is_loopback(parts.hostname or "")):
        raise UsageError(
            f"{source} starts with http://, so its secret would cross the network unencrypted. Use https://, or set "
            "IOCLAKE_ALLOW_HTTP=true if you trust that network."
        )
    return url


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def retry_after(response: requests.Response) -> float | None:
    text = response.headers.get("Retry-After", "").strip()
    if text.isdecimal():
        return float(text)
    until = _http_date(text)
    return (until - (_http_date(response.headers.get("Date", "")) or calendar.now())).total_seconds() if until else None


def _clock_offset(response: requests.Response) -> timedelta | None:
    made = _http_date(response.headers.get("Date", ""))
    # A cache keeps the Date of what it stored, and says for how long in Age.
    age = re.fullmatch(r"[0-9]{1,9}", response.headers.get("Age", "").strip())
    return calendar.now() - made - timedelta(seconds=int(age[0]) if age else 0) if made else None


def _http_date(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    return None


def _check_ca_bundle() -> None:
    name = _ca_variable()
    if name and not Path(os.environ[name]).is_dir():
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(os.environ[name])
        except OSError as error:
            cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
            raise UsageError(
                f"{name} is {os.environ[name]}, which cannot be used ({cause}). Name a PEM file of CA certificates, "
                "or unset it."
            ) from None


def _ca_variable() -> str | None:
    return next((name for name in _CA_VARIABLES if os.environ.get(name)), None)


def _interrupted(error: Exception, exchange: Exchange, timeout: float, limits: Limits) -> Interrupted:
    if exchange.seconds_left <= 0:
        return Overdue(f"the response took over {timeout * limits.timeouts:g} seconds")
    if isinstance(error, urllib3.exceptions.ReadTimeoutError | requests.ReadTimeout):
        return Interrupted(f"the service sent nothing for {timeout:g} seconds")
    if isinstance(error, urllib3.exceptions.ProtocolError):
        return Interrupted("the response was cut off")
    return Interrupted(f"the connection broke ({type(_cause(error)).__name__})")


def _unreachable(error: Exception, host: str, source: str) -> Unreachable:
    cause, remedy = _cause(error), f"Check {source} and the network"
    if isinstance(error, requests.exceptions.ProxyError | requests.exceptions.InvalidProxyURL):
        status = re.search(r"(?:^|Tunnel connection failed: )(\d{3})", str(cause))
        why = f"the proxy answered {status[1]}" if status else "the proxy failed"
        remedy = "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY, and any user and password in them"
    elif "CERTIFICATE_VERIFY_FAILED" in str(cause):
        detail = re.search(r"certificate verify failed: ([^(]+)", str(cause))
        why = f"TLS failed with CERTIFICATE_VERIFY_FAILED{f': {detail[1].strip()}' if detail else ''}"
        remedy = f"Check this machine's clock. For a private CA, {_ca_variable() or _CA_VARIABLES[0]} must name it"
    elif isinstance(error, requests.exceptions.SSLError):
        why = "TLS failed" + "".join(f" with {code}" for code in re.findall(r"\[SSL: (\w+)\]", str(cause))[:1])
    elif isinstance(cause, urllib3.exceptions.NameResolutionError):
        why = "its name does not resolve"
    elif isinstance(cause, urllib3.exceptions.NewConnectionError):
        why = getattr(cause.__cause__, "strerror", None) or "no connection"
    elif isinstance(error, requests.Timeout):
        why = "the connection timed out"
    elif type(error) is OSError and _ca_variable():
        why, remedy = "the CA certificates cannot be read", f"Check {_ca_variable()}"
    else:
        why, remedy = f"no connection: {type(cause).__name__}", f"{remedy}, and any proxy"
    return Unreachable(redact.text(f"The service at {host} cannot be reached ({why}). {remedy}."))


def _cause(error: Exception) -> object:
    return getattr(error.args[0], "reason", error.args[0]) if error.args else error
