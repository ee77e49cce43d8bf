"""A STIX 2.1 bundle, one object a line. The stix2 library is too slow to build it, and checks it in the tests."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from ioclake.catalog.indicators.tlp import TLP_1_IDS, TLP_2_IDS
from ioclake.exports.identifiers import stable_uuid
from ioclake.exports.output import Output
from ioclake.storage.atomic_write import atomic_write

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
_INDICATOR_TYPES = {
    "anomalous-activity",
    "anonymization",
    "attribution",
    "compromised",
    "malicious-activity",
    "unknown",
}
# Every consumer knows STIX's own markings, which lack only amber+strict.
_MARKINGS = TLP_2_IDS | TLP_1_IDS
_TLP_2_EXTENSION = "extension-definition--60a3c5c5-0d10-413e-aab3-9e08dde9e88d"
# `created` may never change, and any day of a value's history can: an older one may yet be loaded.
_CREATED = "2000-01-01T00:00:00.000Z"
_PRODUCER = f"identity--{stable_uuid('identity', 'ioclake')}"


class _Row(NamedTuple):
    kind: str
    value: str
    description: str
    family: str | None
    labels: Sequence[str] | None
    confidence: int | None
    tlp: str | None
    valid_from: str
    valid_until: str
    modified: datetime
    former_families: Sequence[str] | None = None
    """Those that the consumer has it tied to."""


def write(output: Output) -> None:
    content, separator = hashlib.sha256(), ""
    with atomic_write(output.path) as file:
        file.write('{"type":"bundle","objects":[\n')
        for item in _objects(_Row(*row) for row in output.rows()):
            line = msgspec.json.encode(item)
            content.update(line)
            file.write(separator + line.decode())
            separator = ",\n"
        file.write(f'\n],"id":"bundle--{stable_uuid("bundle", content.hexdigest())}"}}\n')


def _objects(rows: Iterable[_Row]) -> Iterator[dict[str, Any]]:
    """Each object before the first that refers to it."""
    # With this, no bundle is empty, which STIX forbids.
    yield _object("identity", "ioclake", name="ioclake", identity_class="system")
    levels, families = set(), {}
    for row in rows:
        version: dict[str, Any] = {"modified": f"{row.modified.isoformat(timespec='milliseconds')}Z"}
        if row.tlp:
            version["object_marking_refs"] = [_MARKINGS[row.tlp]]
            if row.tlp not in levels:
                levels.add(row.tlp)
                yield _marking(row.tlp)
        indicator = _indicator(row) | version
        yield indicator
        for family in dict.fromkeys(filter(None, (row.family, *(row.former_families or ())))):
            if family not in families:
                families[family] = _object("malware", family, name=family, is_family=True)
                yield families[family]
            ends = {"source_ref": indicator["id"], "target_ref": families[family]["id"]}
            link = _object("relationship", " ".join(ends.values()), relationship_type="indicates", **ends) | version
            yield link if family == row.family else link | {"stop_time": version["modified"]}


def _indicator(row: _Row) -> dict[str, Any]:
    quoted = row.value.replace("\\", "\\\\").replace("'", "\\'")
    labels = row.labels or ()
    indicator = _object(
        "indicator",
        f"{row.kind} {row.value}",
        name=row.value,
        description=row.description,
        indicator_types=[label for label in labels if label in _INDICATOR_TYPES] or ["malicious-activity"],
        pattern=f"[{_PATHS[row.kind]} = '{quoted}']",
        pattern_type="stix",
        valid_from=row.valid_from,
        valid_until=row.valid_until,
    )
    if others := [label for label in labels if label not in _INDICATOR_TYPES]:
        indicator["labels"] = others
    if row.confidence is not None:
        indicator["confidence"] = row.confidence
    return indicator


def _marking(level: str) -> dict[str, Any]:
    """The definition as its specification gives it."""
    marking = {"type": "marking-definition", "spec_version": "2.1", "id": _MARKINGS[level]}
    if level not in TLP_1_IDS:
        extensions = {_TLP_2_EXTENSION: {"extension_type": "property-extension", "tlp_2_0": level}}
        return marking | {
            "created": "2022-10-01T00:00:00.000Z",
            "name": f"TLP:{level.upper()}",
            "extensions": extensions,
        }
    colour = "white" if level == "clear" else level
    return marking | {
        "created": "2017-01-20T00:00:00.000Z",
        "name": f"TLP:{colour.upper()}",
        "definition_type": "tlp",
        "definition": {"tlp": colour},
    }


def _object(type_: str, key: str, **properties: object) -> dict[str, Any]:
    return {
        "type": type_,
        "spec_version": "2.1",
        "id": f"{type_}--{stable_uuid(type_, key)}",
        "created_by_ref": _PRODUCER,
        "created": _CREATED,
        "modified": _CREATED,
        **properties,
    }
