"""The feeds' daily packages: a STIX 2.1 bundle in a ZIP."""

import io
import uuid
import zipfile
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal

import msgspec

from ioclake_pipelines.simulator.names import FAMILIES, Family
from ioclake_pipelines.simulator.world import Serial, World

Object = dict[str, Any]
Style = Literal["vendor", "linked"]
"""The vendor says everything in extension properties of the indicator. Other producers link it to a malware object,
and give confidence, an end and revocations."""

_HASH_KEYS = {"sha256": "'SHA-256'", "sha1": "'SHA-1'", "md5": "MD5"}
_PROPERTIES = {
    "hash": ("threat_classification", "threat_name", "verdict", "scan_time"),
    "url": ("verdict", "scan_time"),
}
_LONG_AGO = "2020-01-01T00:00:00.000Z"
_APPLE_DOUBLE = b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X        \x00\x00"


def zipped(feed: str, day: date, content: bytes) -> bytes:
    """A package with this content. The same arguments give the same bytes."""
    name = f"{feed}_{day:%Y%m%d}.json"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member, data in ((name, content), (f"__MACOSX/._{name}", _APPLE_DOUBLE)):
            archive.writestr(zipfile.ZipInfo(member), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def bundle(world: World, feed: str, day: date, per_day: int, style: Style = "vendor") -> bytes:
    indicators = list(_indicators(world, feed, day, per_day))
    objects = _as_the_vendor(world, feed, day, indicators) if style == "vendor" else _linked(world, indicators)
    # STIX forbids an empty list.
    content = {"objects": objects} if indicators else {}
    return msgspec.json.encode({"type": "bundle", "id": _id(world, "bundle", feed, day), **content})


def _linked(world: World, indicators: list[tuple[Object, Family | None]]) -> list[Object]:
    objects: list[Object] = []
    for indicator, family in indicators:
        objects += [indicator, _indicates(world, indicator, family)] if family else [indicator]
    named = {family for _, family in indicators}
    return objects + [_malware(world, family) for family in FAMILIES if family in named]


def _as_the_vendor(world: World, feed: str, day: date, indicators: list[tuple[Object, Family | None]]) -> list[Object]:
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
    for place, (plain, family) in enumerate(indicators):
        if plain["pattern_type"] != "stix":
            continue
        # The ids are no version 4 UUIDs, and now and then one serves several values.
        ids[place] = f"indicator--{uuid.UUID(world.digest(32, plain['id']))}"
        known = {
            "threat_classification": family and family.category,
            "threat_name": family and family.name,
            "verdict": "malicious",
            "scan_time": plain["created"][:19].replace("T", " "),
        }
        objects.append(
            _object(ids.get(place - 1, ids[place]) if place % 50 == 9 else ids[place], made)
            | {key: plain[key] for key in ("indicator_types", "pattern_type", "pattern")}
            | {"name": f"mal_{feed}: " + plain["pattern"].split("= '")[1].partition("'")[0], "valid_from": made}
            | {"created_by_ref": identity["id"], "lang": "en"}
            | {"extensions": {extension["id"]: {"extension_type": "toplevel-property-extension"}}}
            | {f"example_{name}": known[name] for name in _PROPERTIES[feed]}
        )
    return objects


def _indicators(world: World, feed: str, day: date, per_day: int) -> Iterator[tuple[Object, Family | None]]:
    random = world.random("package", feed, day)
    volume = per_day * random.uniform(0.9, 1.25) * (0.75 if day.weekday() >= 5 else 1)
    for place in range(max(round(volume * 0.8), min(per_day, 1))):
        yield _indicator(world, feed, Serial(day, place))
    # Even the quietest day has the places below half of `per_day`, so each of these was listed before.
    earlier = [
        Serial(day - timedelta(random.choice((1, 1, 1, 2, 2, 3, 5, 8, 13))), random.randrange(max(per_day // 2, 1)))
        for _ in range(round(volume * 0.2))
    ]
    for serial in dict.fromkeys(earlier):
        indicator, family = _indicator(world, feed, serial)
        if random.random() < 0.02:
            indicator |= {"revoked": True, "modified": f"{day}T12:00:00.000Z"}
        yield indicator, family


def _indicator(world: World, feed: str, serial: Serial) -> tuple[Object, Family | None]:
    random = world.random("indicator", feed, serial)
    created = datetime.combine(serial.day, time(), UTC) + timedelta(seconds=random.randrange(86_400))
    family, fields = (_file_fields if feed == "hash" else _url_fields)(world, serial, random.random())
    indicator = _object(_id(world, "indicator", feed, serial), _stamp(created)) | {
        "indicator_types": ["malicious-activity"],
        "pattern_type": "stix",
        "valid_from": _stamp(created),
        "confidence": random.choice((60, 75, 85, 85, 90, 95, 100)),
        **fields,
    }
    if random.random() < 0.25:
        indicator["valid_until"] = _stamp(created + timedelta(random.choice((14, 30, 60, 180))))
    return indicator, family


def _file_fields(world: World, serial: Serial, draw: float) -> tuple[Family, Object]:
    file = world.file(serial)
    family = file.family
    fields = {"name": f"{family.name} sample {file.name}", "labels": [family.stix_type, family.name]}
    if draw < 0.001:
        rule = f'rule {family.name} {{ strings: $mutex = "{family.name}_mtx" condition: $mutex }}'
        return family, fields | {"name": f"{family.name} rule", "pattern_type": "yara", "pattern": rule}
    kinds = ["md5"] if draw < 0.08 else ["sha1"] if draw < 0.12 else ["sha256"] if draw < 0.7 else list(_HASH_KEYS)
    comparisons = (f"file:hashes.{_HASH_KEYS[kind]} = '{file.hashes[kind]}'" for kind in kinds)
    return family, fields | {"pattern": f"[{' OR '.join(comparisons)}]"}


def _url_fields(world: World, serial: Serial, draw: float) -> tuple[Family | None, Object]:
    url = world.url(serial)
    family = url.file.family
    if draw < 0.008:
        host = world.host(family, serial.day, 0)
        if draw < 0.001:
            # The grammar allows this pattern, so the bundle stays valid STIX, but it holds no address.
            pattern = "[ipv4-addr:value = '203.0.113.']"
        elif draw < 0.004:
            pattern = f"[domain-name:value = '{host.name}']"
        else:
            pattern = f"[ipv{6 if ':' in host.address else 4}-addr:value = '{host.address}']"
        return family, {"name": f"{family.name} command server", "labels": ["c2", family.name], "pattern": pattern}
    value = url.value
    if draw < 0.03:
        value = value.replace("http", "hxxp", 1).replace(url.host.name, url.host.name.replace(".", "[.]"), 1)
    fields = {"pattern": f"[url:value = '{value}']"}
    if url.use == "phishing":
        return None, fields | {"name": "Phishing page", "labels": ["phishing"]}
    return family, fields | {"name": f"{family.name} {url.use} URL", "labels": [url.use, family.name]}


def _malware(world: World, family: Family) -> Object:
    fields = {"name": family.name, "is_family": True, "malware_types": [family.stix_type]}
    return _object(_id(world, "malware", family.name), _LONG_AGO) | fields


def _indicates(world: World, indicator: Object, family: Family) -> Object:
    return _object(_id(world, "relationship", indicator["id"]), indicator["created"]) | {
        "relationship_type": "indicates",
        "source_ref": indicator["id"],
        "target_ref": _id(world, "malware", family.name),
    }


def _object(stix_id: str, created: str) -> Object:
    kind = stix_id.partition("--")[0]
    return {"type": kind, "spec_version": "2.1", "id": stix_id, "created": created, "modified": created}


def _id(world: World, kind: str, *about: object) -> str:
    return f"{kind}--{uuid.UUID(world.digest(32, kind, *about), version=4)}"


def _stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
