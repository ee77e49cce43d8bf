"""MISP's events and attributes, as a feed holds them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import msgspec

from ioclake.catalog.indicators.tlp import LEVELS
from ioclake.exports.identifiers import stable_uuid
from ioclake.observables.kinds import HASH_LENGTHS

ORGANISATION = {"name": "ioclake", "uuid": stable_uuid("organisation")}

_TYPES = {"ipv4": "ip-dst", "ipv6": "ip-dst"}
_TLP_COLOURS = dict(zip(LEVELS, ("#ffffff", "#33ff00", "#ffc000", "#ffc000", "#ff2b2b"), strict=True))
_MAX_TAG_VALUE = 200  # MISP keeps 255 characters of a tag's name


class Tag(msgspec.Struct, frozen=True):
    name: str
    colour: str = "#55607a"
    local: bool = False
    relationship_type: str = ""


class Attribute(msgspec.Struct, gc=False):
    uuid: str
    type: str
    category: str
    value: str
    comment: str
    to_ids: bool = True
    deleted: bool = False
    """Written even when false, which restores an attribute that an earlier export deleted."""
    timestamp: int = 0
    tags: tuple[Tag, ...] = msgspec.field(default=(), name="Tag")


class Event(NamedTuple):
    uuid: str
    info: str
    date: str
    attributes: list[Attribute]
    changed_at: int = 0
    has_changes: bool = True
    """False where a state file shows that the consumer holds all of it."""

    def with_deleted(self, former: Iterable[Attribute]) -> "Event":
        """MISP keeps an attribute that an event merely lacks, so each one that has gone is marked."""
        by_uuid = {attribute.uuid: attribute for attribute in self.attributes}
        for attribute in former:
            if attribute.uuid not in by_uuid:
                by_uuid[attribute.uuid] = msgspec.structs.replace(attribute, to_ids=False, deleted=True)
        return self._replace(attributes=sorted(by_uuid.values(), key=lambda attribute: attribute.value))

    def header(self, timestamp: int) -> dict[str, Any]:
        # An attribute's marking is its first tag.
        names = {attribute.tags[0].name for attribute in self.attributes if attribute.tags}
        return {
            "Orgc": ORGANISATION,
            "Tag": [tag for tag in map(_tlp_tag, LEVELS) if tag.name in names][-1:],
            "info": self.info,
            "date": self.date,
            "analysis": 2,  # complete
            "threat_level_id": 4,  # undefined
            "timestamp": timestamp,
        }

    def encode(self, timestamp: int, published: bool) -> bytes:
        for attribute in self.attributes:
            attribute.timestamp = timestamp
        body = {"uuid": self.uuid, "published": published, "publish_timestamp": timestamp * published}
        return msgspec.json.encode({"Event": self.header(timestamp) | body | {"Attribute": self.attributes}})


class _Row(NamedTuple):
    day: str
    related: bool
    kind: str
    part: int
    value: str
    wire_value: str
    description: str
    family: str | None
    labels: Sequence[str] | None
    confidence: int | None
    tlp: str | None
    modified: datetime
    action: str | None = "add"


def events(rows: Iterable[tuple[Any, ...]]) -> Iterator[Event]:
    for (day, related, kind, part), group in groupby(rows, key=lambda row: row[:4]):
        members = [_Row(*row) for row in group]
        uuid = stable_uuid("related event" if related else "event", day, kind, str(part))
        origin = "values that no feed lists, from reports of" if related else "indicators first listed on"
        present: dict[str, Attribute] = {}
        former = []
        for row in members:
            if row.action in ("remove", "superseded"):
                former.append(_attribute(uuid, row))
            else:
                present[row.wire_value] = _attribute(uuid, row)
        yield Event(
            uuid,
            f"ioclake: {kind} {origin} {day}, part {part}",
            day,
            list(present.values()),
            int(max(row.modified for row in members).replace(tzinfo=UTC).timestamp()),
            any(row.action for row in members),
        ).with_deleted(former)


def _attribute(event: str, row: _Row) -> Attribute:
    return Attribute(
        stable_uuid(event, row.wire_value),
        _TYPES.get(row.kind, row.kind),
        "Payload delivery" if row.kind in HASH_LENGTHS else "Network activity",
        row.wire_value,
        row.description,
        tags=_tags(row),
    )


def _tags(row: _Row) -> tuple[Tag, ...]:
    tags = [_tlp_tag(row.tlp)] if row.tlp else []
    if row.family:
        tags.append(_own_tag("family", row.family))
    if row.confidence is not None:
        tags.append(_own_tag("confidence", row.confidence))
    return (*tags, *[_own_tag("label", label) for label in row.labels or ()])


@lru_cache(maxsize=4096)
def _own_tag(name: str, fact: str | int) -> Tag:
    # In a namespace of ours, so that a feed's label cannot pass for a marking or start a workflow.
    return Tag(f'ioclake:{name}="{str(fact)[:_MAX_TAG_VALUE]}"')


@cache
def _tlp_tag(level: str) -> Tag:
    return Tag(f"tlp:{level}", _TLP_COLOURS[level])
