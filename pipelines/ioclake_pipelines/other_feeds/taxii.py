"""Fetching what is new in a TAXII 2.1 collection.

The cursor is the server's time of adding. It is stored in the same package as the objects that were fetched up to it,
so a kill cannot move it past objects that were not stored.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from ioclake.errors import IoclakeError
from ioclake.text import counted
from ioclake_pipelines.feeds.other.packages import CONTENT, About, Form, about_of
from ioclake_pipelines.other_feeds.poll import Poll
from ioclake_pipelines.service.downloads import DownloadFailed
from ioclake_pipelines.service.redaction import redact
from ioclake_pipelines.service.transport import ATTEMPTS

PACKAGE_BYTES = 16 << 20
"""Pages are stored together up to this size, since a package costs far more than a page."""
_ACCEPT = {"Accept": "application/taxii+json;version=2.1"}
_LIMIT = "1000"
_INDICATOR = re.compile(rb'"type"\s*:\s*"indicator"')
# `added_after` leaves out what ties with it, and a server may show an object a little after the time that it gives it.
_OVERLAP, _TIE = timedelta(seconds=5), timedelta(milliseconds=1)


class _Envelope(msgspec.Struct):
    objects: list[msgspec.Raw] = []
    more: bool | None = False
    next: str | int | None = None


class _Page(NamedTuple):
    objects: dict[str, bytes]
    """By digest."""
    more: bool
    next: str | None
    last: datetime | None


def fetch(poll: Poll) -> None:
    newest = poll.newest_package()
    last = about_of(poll.warehouse, newest) if newest else None
    about = last if last and last.name == poll.feed.address else About(poll.feed.address or "", Form.STIX)
    cursor, seen = about.cursor, dict(about.seen)
    fresh: list[bytes] = []
    total = size = 0

    def keep() -> None:
        nonlocal about, size
        if fresh:
            # Only what the next overlap can bring again has to be known.
            recent = {key: at for key, at in seen.items() if not (at and cursor) or at >= cursor - _OVERLAP}
            (poll.folder / "objects").write_bytes(b'{"type":"bundle","objects":[' + b",\n".join(fresh) + b"]}")
            has = any(map(_INDICATOR.search, fresh))
            about = replace(about, context=about.has_indicators and not has, has_indicators=about.has_indicators or has)
            poll.keep(replace(about, cursor=cursor, seen=recent), {CONTENT: poll.folder / "objects"})
            fresh.clear()
            size = 0

    try:
        for page in _pages(poll, cursor and cursor - _OVERLAP):
            new = [text for digest, text in page.objects.items() if digest not in seen]
            fresh += new
            total, size = total + len(new), size + sum(map(len, new))
            seen |= dict.fromkeys(page.objects, page.last)
            cursor = max(filter(None, (cursor, page.last)), default=None)
            if size >= PACKAGE_BYTES:
                keep()
    except IoclakeError:
        keep()
        raise
    keep()
    poll.notes.append(f"{counted(total, 'new object')}." if total else "Nothing is new.")


def _pages(poll: Poll, after: datetime | None) -> Iterator[_Page]:
    token, reached, restarts = None, None, 0
    met: set[str] = set()
    while True:
        try:
            page = _page(poll, after, token)
        except IoclakeError:
            # A token may have expired, and a server that lost its reply may have moved it past that page.
            if token is None or (restarts := restarts + 1) >= ATTEMPTS:
                raise
            token, after, met = None, reached - _TIE if reached else after, set()
            continue
        yield page
        if not page.more:
            return
        advanced, reached = not met.issuperset(page.objects), page.last or reached
        met.update(page.objects)
        if page.next and (advanced or (not page.objects and page.next not in met)):
            met.add(token := page.next)  # it needs the first request's filters, so `after` stays
        elif page.last and (after is None or page.last - _TIE > after):
            token, after = None, page.last - _TIE
        elif page.last and after and page.last > after:
            token, after = None, page.last
            poll.doubt = f"The server added a page or more at {page.last}, and gives no `next`. Some may be missing."
        else:
            raise DownloadFailed("The server says that there is more, but gives no way to reach it.")


def _page(poll: Poll, after: datetime | None, token: str | None) -> _Page:
    parts = urlsplit(poll.client.address)
    url = parts._replace(path=parts.path.rstrip("/").removesuffix("/objects") + "/objects/").geturl()
    parameters = {"limit": _LIMIT}
    if after:
        parameters["added_after"] = after.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    if token:
        parameters["next"] = token
    attempts = 1 if token else ATTEMPTS
    reply = poll.client.get(url, poll.folder / "page", parameters=parameters, headers=_ACCEPT, attempts=attempts)
    envelope = _envelope(poll.folder / "page")
    last = None
    with suppress(KeyError, ValueError):
        last = datetime.fromisoformat(reply.headers["X-TAXII-Date-Added-Last"])
    objects = {hashlib.sha256(text).hexdigest()[:20]: bytes(text) for text in envelope.objects}
    token = None if envelope.next is None else str(envelope.next)
    return _Page(objects, bool(envelope.more), token, last and last.replace(tzinfo=last.tzinfo or UTC))


def _envelope(path: Path) -> _Envelope:
    with suppress(msgspec.DecodeError, RecursionError):
        data = redact.data(path.read_bytes())
        envelope = msgspec.json.decode(data, type=_Envelope)
        others = msgspec.json.decode(data, type=dict[str, msgspec.Raw]).keys() - {"objects", "more", "next"}
        if envelope.objects or all(name.startswith("x_") for name in others):
            return envelope
    raise DownloadFailed("The reply is no TAXII 2.1 envelope. A collection's address ends in /collections/ID/.")
