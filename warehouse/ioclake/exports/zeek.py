"""A file for Zeek's Intelligence Framework."""

import re
from pathlib import Path
from urllib.parse import unquote

from ioclake.exports.selection import rows
from ioclake.observables.kinds import HASH_LENGTHS
from ioclake.storage.atomic_write import atomic_write
from ioclake.storage.engine import Connection

_TYPES = dict.fromkeys(HASH_LENGTHS, "FILE_HASH") | {"url": "URL", "domain": "DOMAIN", "ipv4": "ADDR", "ipv6": "ADDR"}
_URL = re.compile(r"(?:[a-z][a-z0-9+.-]*:/{2,}|https?:[/\\]*|//)?([^/\\?#]*)[/\\]?([^#]*)", re.IGNORECASE | re.ASCII)


def write(connection: Connection, out: Path) -> int:
    written = 0
    with atomic_write(out) as file:
        file.write("#fields\tindicator\tindicator_type\tmeta.source\tmeta.desc\tmeta.url\n")
        for kind, value, canonical_url, description in rows(connection, "zeek"):
            if kind == "url" and canonical_url is None:  # a UNC path, which no HTTP request can match
                continue
            seen = _as_seen(value, canonical_url) if kind == "url" else value
            file.write(f"{_field(seen)}\tIntel::{_TYPES[kind]}\tioclake\t{_field(description)}\t-\n")
            written += 1
    return written


def _as_seen(url: str, canonical_url: str) -> str:
    """What Zeek compares: the host, the port unless it is 80, and the rest of the request decoded once."""
    canonical, written = _URL.match(canonical_url), _URL.match(url.strip(" "))
    assert canonical and written
    # The canonical path will not do: it is decoded repeatedly, and its slashes are merged.
    return f"{canonical[1].removesuffix(':80')}/{unquote(written[2], errors='surrogateescape')}"


def _field(text: str) -> str:
    """Text for Zeek's reader, which turns `\\xNN` back into a byte."""
    if text.isprintable() and "\\" not in text:
        return text
    return "".join(
        c if c.isprintable() and c != "\\" else "".join(f"\\x{byte:02x}" for byte in c.encode(errors="surrogateescape"))
        for c in text
    )
