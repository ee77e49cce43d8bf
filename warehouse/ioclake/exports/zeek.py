"""A file for Zeek's Intelligence Framework."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any
from urllib.parse import unquote

from ioclake.exports.on_the_wire import authority_and_target
from ioclake.exports.output import Output
from ioclake.observables.kinds import HASH_LENGTHS
from ioclake.storage.atomic_write import atomic_write

# No HTTP request can match a UNC path, and Zeek compares names whole.
CARRIES = "CASE kind WHEN 'url' THEN host IS NOT NULL WHEN 'domain' THEN value NOT LIKE '*.%' ELSE true END"

_FIELDS = "#fields\tindicator\tindicator_type\tmeta.source\tmeta.desc\tmeta.url"
_TYPES = {
    **dict.fromkeys(HASH_LENGTHS, "FILE_HASH"),
    **{"url": "URL", "domain": "DOMAIN", "ipv4": "ADDR", "ipv6": "ADDR", "range": "SUBNET"},
}
_PORT = re.compile(r":[0-9]+\Z")


def write(output: Output) -> None:
    with atomic_write(output.path) as file:
        if output.only_changes:
            file.write(f"{_FIELDS}\tmeta.remove\n")
            file.writelines(_changes(output.rows()))
        else:
            file.write(f"{_FIELDS}\n")
            file.writelines(f"{line}\n" for row in output.rows() for _, line in _items(*row))


def _changes(rows: Iterable[tuple[Any, ...]]) -> Iterator[str]:
    """A line for each item that a change touches. An item goes only when no spelling of it is left."""
    for _, neighbours in groupby(rows, itemgetter(0)):
        kept, changed = {}, {}
        for _, action, *row in neighbours:
            for indicator, line in _items(*row):
                # Zeek ignores the case of A to Z, and the last line that it reads stands.
                item = row[0], indicator.encode().lower()
                if action != "remove":
                    kept[item] = line
                if action:
                    changed[item] = line
        for item, line in changed.items():
            yield f"{kept[item]}\tF\n" if item in kept else f"{line}\tT\n"


def _items(kind: str, value: str, host: str | None, canonical_url: str, description: str) -> Iterator[tuple[str, str]]:
    for seen in _as_seen(value, canonical_url) if kind == "url" else [host or value]:
        indicator = _field(seen)
        yield indicator, f"{indicator}\tIntel::{_TYPES[kind]}\tioclake\t{_field(description)}\t-"


def _as_seen(url: str, canonical_url: str) -> list[str]:
    """What Zeek's `build_url` makes of a request: the Host header, a port other than 80, and the rest decoded once."""
    authority, target = authority_and_target(url, canonical_url)
    authority, rest = authority.removesuffix(":80"), unquote(target, errors="surrogateescape")
    if port := _PORT.search(authority):
        # The Host header holds the port too, unless the client leaves it out or an old Zeek strips it.
        return [f"{authority}/{rest}", f"{authority}{port[0]}/{rest}"]
    return [f"{authority}/{rest}"]


def _field(text: str) -> str:
    """Text for Zeek's reader, which turns `\\xNN` back into a byte."""
    if text.isprintable() and "\\" not in text:
        return text
    return "".join(
        c if c.isprintable() and c != "\\" else "".join(f"\\x{byte:02x}" for byte in c.encode(errors="surrogateescape"))
        for c in text
    )
