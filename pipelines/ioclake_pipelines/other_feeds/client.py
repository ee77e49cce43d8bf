"""Requests to one feed's server, with that feed's secret and no other."""

import base64
import re
from functools import partial
from urllib.parse import parse_qsl, quote, urlsplit

from requests import Response

from ioclake.errors import UsageError
from ioclake.settings import Settings, named_secret
from ioclake_pipelines.other_feeds.declaring import Declared
from ioclake_pipelines.service.downloads import Downloader, DownloadFailed, check_status
from ioclake_pipelines.service.redaction import redact
from ioclake_pipelines.service.transport import Transport, checked_url

_SECRETS = ("TOKEN", "HEADER", "PASSWORD", "SECRET")
SECRET_VARIABLE = re.compile(rf"IOCLAKE_FEED_\w+_(?:{'|'.join(_SECRETS)})")
_PLACEHOLDER = "{secret}"
_SECRET_PARAMETER = re.compile(r"(?:key|token|secret|passw(?:or)?d|auth|sig|signature)\Z", re.IGNORECASE)


def check_address(feed: Declared, settings: Settings) -> None:
    """It is stored and shown, so it may hold no secret. No message repeats it, since it might."""
    address = feed.address or ""
    has_secret = _PLACEHOLDER in address or any(named_secret(feed.variable(kind)) for kind in _SECRETS)
    parts = urlsplit(checked_url(address, "The feed's address", allow_http=settings.allow_http or not has_secret))
    if "@" in parts.netloc:
        raise UsageError(f"The address is stored, so put user:password in {feed.variable('PASSWORD')} instead.")
    if _PLACEHOLDER in parts.netloc:
        raise UsageError(f"{_PLACEHOLDER} may stand in the address's path or query, but not in its host.")
    keys = [secret.reveal() for secret in (settings.api_key, settings.feed_token) if secret]
    if any(key in address for key in keys if len(key) >= 8):
        raise UsageError("The address holds the service's key, which goes to no other host.")
    for name, value in parse_qsl(parts.query):
        if _SECRET_PARAMETER.search(name) and _PLACEHOLDER not in value:
            raise UsageError(
                f"The address is stored, so write {name}={_PLACEHOLDER} in it, "
                f"and put the value in {feed.variable('SECRET')}."
            )


class Client:
    def __init__(self, settings: Settings, feed: Declared) -> None:
        check_address(feed, settings)
        self._feed = feed
        secret = self._secret("SECRET")
        if _PLACEHOLDER in (feed.address or "") and not secret:
            raise UsageError(f"The address has {_PLACEHOLDER}, but {feed.variable('SECRET')} is not set.")
        self.address = (feed.address or "").replace(_PLACEHOLDER, quote(secret, safe="/%"))
        credentials = self._headers()
        self._transport = Transport(settings, self.address, source="the feed's address")
        self.get = partial(Downloader(self._transport).download, credentials=credentials, check=self._check)

    def close(self) -> None:
        self._transport.close()

    def _check(self, response: Response) -> None:
        if response.status_code in (401, 403):
            raise DownloadFailed(
                f"The server answered HTTP {response.status_code}. Check {self._feed.variable('TOKEN')}, "
                "or the same name with _PASSWORD, _HEADER or _SECRET."
            )
        check_status(response)

    def _secret(self, kind: str) -> str:
        secret = named_secret(self._feed.variable(kind))
        text = secret.reveal() if secret else ""
        if not text.isprintable() or not (text.isascii() or kind in ("PASSWORD", "SECRET")):
            raise UsageError(f"{self._feed.variable(kind)} holds a line break or a character that is not ASCII.")
        for part in filter(None, (text, text.partition(":")[2].strip())):
            redact.add(part)
        return text

    def _headers(self) -> dict[str, str]:
        headers = {}
        if token := self._secret("TOKEN"):
            headers["Authorization"] = f"Bearer {token}"
        if password := self._secret("PASSWORD"):
            if ":" not in password:
                raise UsageError(f"Write {self._feed.variable('PASSWORD')} as user:password.")
            redact.add(encoded := base64.b64encode(password.encode()).decode())
            headers["Authorization"] = f"Basic {encoded}"
        if header := self._secret("HEADER"):
            if not (found := re.fullmatch(r"([\w-]+): *(\S.*)", header)):
                raise UsageError(f"Write {self._feed.variable('HEADER')} as a name and a value, as in Auth-Key: 123.")
            headers[found[1]] = found[2]
        return headers
