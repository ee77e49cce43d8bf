"""MISP's events and attributes, as a feed holds them."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec

from ioclake.catalog.indicators.tlp import LEVELS
from ioclake.exports.identifiers import stable_uuid
from ioclake.observables.kinds import HASH_LENGTHS

ORGANISATION = {"name": "ioclake", "uuid": stable_uuid("organisation")}

_TYPES = {"ipv4": "ip-dst", "ipv6": "ip-dst", "range": "ip-dst"}
_COLOURS = dict(zip(LEVELS, ("#ffffff", "#33ff00", "#ffc000", "#ffc000", "#ff2b2b"), strict=True))
_MAX_TAG_VALUE = 200  # MISP keeps 255 characters of a tag's name


class Tag(msgspec.Struct, frozen=True):
    name: str
    colour: str = "#55607a"
    local: bool = False
    relationship_type: str = ""
    deleted: bool | msgspec.UnsetType = msgspec.UNSET


class Attribute(msgspec.Struct, gc=False):
    uuid: str
    type: str
    category: str
    value: str
    comment: str
    timestamp: int = 0
    tags: tuple[Tag, ...] = msgspec.field(default=(), name="Tag")
    to_ids: bool = True
    deleted: bool = False
    """Written even when false, which restores an attribute that an earlier export deleted."""


class Event(msgspec.Struct, kw_only=True):
    """In its file or, without attributes, in the manifest."""

    uuid: str = ""
    organisation: dict[str, Any] = msgspec.field(name="Orgc")
    tags: tuple[Tag, ...] = msgspec.field(default=(), name="Tag")
    info: str = ""
    date: str = ""
    analysis: int = 2  # complete
    threat_level_id: int = 4  # undefined
    timestamp: int
    published: bool = False
    publish_timestamp: int = 0
    attributes: list[Attribute] = msgspec.field(default_factory=list, name="Attribute")

    @property
    def ours(self) -> bool:
        return self.organisation.get("uuid") == ORGANISATION["uuid"]

    @property
    def header(self) -> dict[str, Any]:
        """Its entry in the manifest."""
        facts = ("info", "date", "analysis", "threat_level_id", "timestamp")
        return {"Orgc": self.organisation, "Tag": standing(self.tags)} | {name: getattr(self, name) for name in facts}


def events(rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Event, list[Attribute], bool]]:
    """Each event; the attributes that a state file says its consumer holds instead; and whether it has any news."""
    for (day, related, kind, part), members in groupby(rows, key=itemgetter(0, 1, 2, 3)):
        uuid = stable_uuid("related event" if related else "event", day, kind, str(part))
        type_, category = _TYPES.get(kind, kind), "Payload delivery" if kind in HASH_LENGTHS else "Network activity"
        present, former, has_news = {}, [], False
        for _, _, _, _, value, comment, family, labels, confidence, tlp, pap, timestamp, action in members:
            tags = _tags(tlp, pap, family, confidence, *labels or ())
            attribute = Attribute(stable_uuid(uuid, value), type_, category, value, comment, timestamp, tags)
            has_news = has_news or action is not None
            if action in ("remove", "superseded"):
                former.append(attribute)
            else:
                present[value] = attribute
        origin = "values that no feed lists, from reports of" if related else "indicators first listed on"
        event = Event(
            uuid=uuid,
            organisation=ORGANISATION,
            info=f"ioclake: {kind} {origin} {day}, part {part}",
            date=day,
            timestamp=max(attribute.timestamp for attribute in (*present.values(), *former)),
            attributes=list(present.values()),
        )
        yield event, former, has_news


def standing(tags: Iterable[Tag]) -> tuple[Tag, ...]:
    return tuple(tag for tag in tags if not tag.deleted)


def superseding(tags: tuple[Tag, ...], earlier: Iterable[Tag]) -> tuple[Tag, ...]:
    """MISP keeps a tag that is merely left out, so each one that has gone is sent as deleted."""
    names = {tag.name for tag in tags}
    return (*tags, *[msgspec.structs.replace(tag, deleted=True) for tag in earlier if tag.name not in names])


@cache
def marking_tag(level: str, protocol: str = "tlp") -> Tag:
    """As MISP's taxonomies spell it."""
    return Tag(f"tlp:{level}" if protocol == "tlp" else f"PAP:{level.upper()}", _COLOURS[level])


@lru_cache(maxsize=4096)
def _tags(
    tlp: str | None, pap: str | None, family: str | None, confidence: int | None, *labels: str
) -> tuple[Tag, ...]:
    markings = [marking_tag(level, protocol) for protocol, level in (("tlp", tlp), ("pap", pap)) if level]
    facts = [("family", family), ("confidence", confidence), *[("label", label) for label in labels]]
    # In a namespace of ours, so that a feed's label cannot pass for a marking or start a workflow.
    own = [Tag(f'ioclake:{name}="{str(fact)[:_MAX_TAG_VALUE]}"') for name, fact in facts if fact is not None]
    return (*markings, *own)
