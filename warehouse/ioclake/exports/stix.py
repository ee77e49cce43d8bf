"""A STIX 2.1 bundle, one object a line. The stix2 library is too slow to build it, and checks it in the tests."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from ioclake.exports.identifiers import stable_uuid
from ioclake.exports.selection import rows
from ioclake.storage.atomic_write import atomic_write
from ioclake.storage.engine import Connection

_PATHS = {
    "md5": "file:hashes.MD5",
    "sha1": "file:hashes.'SHA-1'",
    "sha256": "file:hashes.'SHA-256'",
    "sha512": "file:hashes.'SHA-512'",
    "url": "url:value",
    "domain": "domain-name:value",
    "ipv4": "ipv4-addr:value",
    "ipv6": "ipv6-addr:value",
}
# The time of objects that are only a name, and so have one version for ever.
_TIMELESS = "2000-01-01T00:00:00.000Z"
_PRODUCER = f"identity--{stable_uuid('identity', 'ioclake')}"


def write(connection: Connection, out: Path) -> int:
    written, content, separator = 0, hashlib.sha256(), ""
    with atomic_write(out) as file:
        file.write('{"type":"bundle","objects":[\n')
        for item in _objects(rows(connection, "stix")):
            line = msgspec.json.encode(item)
            content.update(line)
            file.write(separator + line.decode())
            separator = ",\n"
            written += item["type"] == "indicator"
        file.write(f'\n],"id":"bundle--{stable_uuid("bundle", content.hexdigest())}"}}\n')
    return written


def _objects(indicators: Iterable[tuple[Any, ...]]) -> Iterator[dict[str, Any]]:
    """Each object before the first that refers to it."""
    # With this, no bundle is empty, which STIX forbids.
    yield _object("identity", "ioclake", name="ioclake", identity_class="system")
    families: dict[str, str] = {}
    for kind, value, description, family, created, modified, valid_from, valid_until in indicators:
        quoted = value.replace("\\", "\\\\").replace("'", "\\'")
        indicator = _object(
            "indicator",
            f"{kind} {value}",
            created,
            modified,
            name=value,
            description=description,
            indicator_types=["malicious-activity"],
            pattern=f"[{_PATHS[kind]} = '{quoted}']",
            pattern_type="stix",
            valid_from=valid_from,
            valid_until=valid_until,
        )
        yield indicator
        if not family:
            continue
        if family not in families:
            malware = _object("malware", family, name=family, is_family=True)
            families[family] = malware["id"]
            yield malware
        ends = {"source_ref": indicator["id"], "target_ref": families[family]}
        yield _object("relationship", " ".join(ends.values()), created, modified, relationship_type="indicates", **ends)


def _object(
    type_: str, key: str, created: str = _TIMELESS, modified: str = _TIMELESS, **properties: object
) -> dict[str, Any]:
    return {
        "type": type_,
        "spec_version": "2.1",
        "id": f"{type_}--{stable_uuid(type_, key)}",
        "created_by_ref": _PRODUCER,
        "created": created,
        "modified": modified,
        **properties,
    }
