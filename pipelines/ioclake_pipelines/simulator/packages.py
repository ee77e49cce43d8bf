"""The feeds' daily packages: a STIX 2.1 bundle in a ZIP."""

import io
import uuid
import zipfile
from datetime import date, datetime, time, timedelta
from typing import Any

import msgspec

from ioclake_pipelines.simulator.names import Family
from ioclake_pipelines.simulator.world import Serial, World

Object = dict[str, Any]

_HASH_KEYS = {"sha256": "'SHA-256'", "sha1": "'SHA-1'", "md5": "MD5"}
_PROPERTIES = {
    "hash": ("threat_classification", "threat_name", "verdict", "scan_time"),
    "url": ("verdict", "scan_time"),
}
_APPLE_DOUBLE = b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X        \x00\x00"


def zipped(feed: str, day: date, content: bytes, stamp: Any = (1980, 1, 1, 0, 0, 0)) -> bytes:
    """A package with this content. The same arguments give the same bytes."""
    name = f"{feed}_{day:%Y%m%d}.json"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member, data in ((name, content), (f"__MACOSX/._{name}", _APPLE_DOUBLE)):
            archive.writestr(zipfile.ZipInfo(member, stamp), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def bundle(world: World, feed: str, day: date, per_day: int) -> bytes:
    serials = _serials(world, feed, day, per_day)
    # STIX forbids an empty list.
    content = {"objects": _objects(world, feed, day, serials)} if serials else {}
    return msgspec.json.encode({"type": "bundle", "id": _id(world, "bundle", feed, day), **content})


def _serials(world: World, feed: str, day: date, per_day: int) -> list[Serial]:
    """What a day lists: mostly its own, and some of the days before."""
    random = world.random("package", feed, day)
    volume = per_day * random.uniform(0.9, 1.25) * (0.75 if day.weekday() >= 5 else 1)
    new = [Serial(day, place) for place in range(max(round(volume * 0.8), min(per_day, 1)))]
    # Even the quietest day has the places below half of `per_day`, so each of these was listed before.
    earlier = [
        Serial(day - timedelta(random.choice((1, 1, 1, 2, 2, 3, 5, 8, 13))), random.randrange(max(per_day // 2, 1)))
        for _ in range(round(volume * 0.2))
    ]
    return [*new, *dict.fromkeys(earlier)]


def _objects(world: World, feed: str, day: date, serials: list[Serial]) -> list[Object]:
    """As in the vendor's samples of its sister feeds. The names of these two feeds' properties are a guess."""
    made = f"{day}T23:41:17.000Z"
    identity = _object(_id(world, "identity"), made) | {"name": "Example Intel", "identity_class": "organization"}
    extension = _object(_id(world, "extension-definition", feed), made) | {
        "created_by_ref": identity["id"],
        "name": "Example Indicator Extension",
        "schema": "https://intel.example/stix",
        "version": "1.0.0",
        "extension_types": ["toplevel-property-extension"],
        "extension_properties": [f"example_{name}" for name in _PROPERTIES[feed]],
    }
    objects, ids = [identity, extension], {}
    for place, serial in enumerate(serials):
        random = world.random("indicator", feed, serial)
        scanned = datetime.combine(serial.day, time()) + timedelta(seconds=random.randrange(86_400))
        family, pattern = (_file_pattern if feed == "hash" else _url_pattern)(world, serial, random.random())
        if not pattern:
            continue
        # The ids are no version 4 UUIDs, and now and then one serves several values.
        ids[place] = f"indicator--{uuid.UUID(world.digest(32, _id(world, 'indicator', feed, serial)))}"
        known = {
            "threat_classification": family.category,
            "threat_name": family.name,
            "verdict": "malicious",
            "scan_time": str(scanned),
        }
        objects.append(
            _object(ids.get(place - 1, ids[place]) if place % 50 == 9 else ids[place], made)
            | {"indicator_types": ["malicious-activity"], "pattern_type": "stix", "pattern": f"[{pattern}]"}
            | {"name": f"mal_{feed}: " + pattern.split("= '")[1].partition("'")[0], "valid_from": made}
            | {"created_by_ref": identity["id"], "lang": "en"}
            | {"extensions": {extension["id"]: {"extension_type": "toplevel-property-extension"}}}
            | {f"example_{name}": known[name] for name in _PROPERTIES[feed]}
        )
    return objects


def _file_pattern(world: World, serial: Serial, draw: float) -> tuple[Family, str]:
    """A file is listed by one of its hashes, by all three or, rarely, not at all."""
    file = world.file(serial)
    kinds = ["md5"] if draw < 0.08 else ["sha1"] if draw < 0.12 else ["sha256"] if draw < 0.7 else list(_HASH_KEYS)
    comparisons = (f"file:hashes.{_HASH_KEYS[kind]} = '{file.hashes[kind]}'" for kind in kinds if draw >= 0.001)
    return file.family, " OR ".join(comparisons)


def _url_pattern(world: World, serial: Serial, draw: float) -> tuple[Family, str]:
    url = world.url(serial)
    family, value = url.file.family, url.value
    if draw < 0.001:
        # The grammar allows this pattern, so the bundle stays valid STIX, but it holds no address.
        return family, "ipv4-addr:value = '203.0.113.'"
    if draw < 0.008:
        host = world.host(family, serial.day, 0)
        address = f"ipv{6 if ':' in host.address else 4}-addr:value = '{host.address}'"
        return family, f"domain-name:value = '{host.name}'" if draw < 0.004 else address
    if draw < 0.03:
        value = value.replace("http", "hxxp", 1).replace(url.host.name, url.host.name.replace(".", "[.]"), 1)
    return family, f"url:value = '{value}'"


def _object(stix_id: str, created: str) -> Object:
    kind = stix_id.partition("--")[0]
    return {"type": kind, "spec_version": "2.1", "id": stix_id, "created": created, "modified": created}


def _id(world: World, kind: str, *about: object) -> str:
    return f"{kind}--{uuid.UUID(world.digest(32, kind, *about), version=4)}"
