"""A STIX 2.1 bundle, one object a line. The stix2 library is too slow to build it, and checks it in the tests."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import msgspec

from ioclake.exports.identifiers import stable_uuid
from ioclake.exports.output import Output
from ioclake.exports.stix_markings import CREATED, definitions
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
_PRODUCER = f"identity--{stable_uuid('identity', 'ioclake')}"


class _Indicator(msgspec.Struct, omit_defaults=True, gc=False):
    type: str
    spec_version: str
    id: str
    created_by_ref: str
    created: str
    modified: str
    name: str
    description: str
    indicator_types: Sequence[str]
    pattern: str
    pattern_type: str
    valid_from: str
    valid_until: str
    labels: Sequence[str] | None = None
    confidence: int | None = None
    object_marking_refs: Sequence[str] | None = None


def write(output: Output) -> None:
    source = output.query if output.only_changes else f"SELECT *, NULL AS former_families FROM ({output.query})"
    objects, content = _objects(output.rows("stix_objects", source)), hashlib.sha256()
    with atomic_write(output.path) as text:
        file, encoder = text.buffer, msgspec.json.Encoder()
        # With this, no bundle is empty, which STIX forbids.
        identity = _object("identity", "ioclake", name="ioclake", identity_class="system")
        file.write(b'{"type":"bundle","objects":[\n' + encoder.encode(identity))
        while lines := b"".join([b",\n" + encoder.encode(item) for item in islice(objects, 1000)]):
            content.update(lines)
            file.write(lines)
        file.write(f'\n],"id":"bundle--{stable_uuid("bundle", content.hexdigest())}"}}\n'.encode())


def _objects(rows: Iterable[tuple[Any, ...]]) -> Iterator[object]:
    """Each object before the first that refers to it."""
    defined: set[str] = set()
    malware: dict[str, str] = {}
    for kind, value, description, family, labels, confidence, start, end, modified, former, *markings in rows:
        references = None
        if any(markings):
            marks = definitions(*markings[:2], *markings[2] or ())
            yield from (marking for name, marking in marks.items() if name not in defined)
            defined.update(references := list(marks))
        id_ = f"indicator--{stable_uuid('indicator', f'{kind} {value}')}"
        types, others = _types_and_labels(*labels or ())
        yield _Indicator(
            *("indicator", "2.1", id_, _PRODUCER, CREATED, modified, value, description, types),
            *(_pattern(kind, value), "stix", start, end, others, confidence, references),
        )
        for name in dict.fromkeys(filter(None, (family, *former))) if former else (family,) if family else ():
            if name not in malware:
                yield (item := _object("malware", name, name=name, is_family=True))
                malware[name] = item["id"]
            link = _object("relationship", f"{id_} {malware[name]}", modified=modified, relationship_type="indicates")
            link["source_ref"], link["target_ref"] = id_, malware[name]
            if references:
                link["object_marking_refs"] = references
            if name != family:
                link["stop_time"] = modified
            yield link


def _pattern(kind: str, value: str) -> str:
    if kind == "range":
        return f"[{_PATHS['ipv6' if ':' in value else 'ipv4']} = '{value}']"
    quoted = value.replace("\\", "\\\\").replace("'", "\\'")
    return f"[{_PATHS[kind]} = '{quoted}']"


@lru_cache(maxsize=4096)
def _types_and_labels(*labels: str) -> tuple[list[str], list[str] | None]:
    types = [label for label in labels if label in _INDICATOR_TYPES]
    return types or ["malicious-activity"], [label for label in labels if label not in _INDICATOR_TYPES] or None


def _object(type_: str, key: str, **properties: object) -> dict[str, Any]:
    return {
        "type": type_,
        "spec_version": "2.1",
        "id": f"{type_}--{stable_uuid(type_, key)}",
        "created_by_ref": _PRODUCER,
        "created": CREATED,
        "modified": CREATED,
        **properties,
    }
