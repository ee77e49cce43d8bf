"""An event as the next version of what MISP already holds.

MISP keeps an attribute that an event merely lacks. It takes an attribute only if its timestamp has risen, and then
overwrites any local edit. So what has gone is sent as deleted, and only what has changed is stamped.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ioclake.catalog.indicators.tlp import LEVELS
from ioclake.exports.misp_events import Attribute, Event, marking_tag, standing, superseding

# How long a deletion stays, for a server that has not fetched it yet.
_SECONDS_KEPT = 365 * 86400
# Less long for what may no longer leave: a value that is now restricted, or a tag, which may name a restricted family.
_SECONDS_KEPT_BRIEFLY = 7 * 86400


@dataclass(frozen=True)
class Reviser:
    now: int
    restricted: Mapping[str, str]
    """The marking of each value that is above the export's ceiling."""

    def revised(self, event: Event, held: Sequence[Attribute], earlier: Event | None, stamp: int) -> Event:
        """`held` is what a state file says that the consumer has, and `earlier` the event in the folder."""
        before = {attribute.uuid: attribute for attribute in (*held, *(earlier.attributes if earlier else ()))}
        attributes = event.attributes
        if before:
            attributes = [self._changed(one, before.pop(one.uuid, None), stamp if earlier else 0) for one in attributes]
            attributes += [self._changed(self._deleted(one), one, stamp) for one in before.values()]
            attributes = [one for one in attributes if not self._is_delivered(one)]
        attributes.sort(key=lambda attribute: attribute.value)
        # A server that refuses restricted events still has to fetch their deletions, so those mark no event.
        marks = {one.tags[0] for one in attributes if one.tags and not (one.deleted and self._is_restricted(one))}
        tags = tuple(tag for tag in map(marking_tag, LEVELS) if tag in marks)[-1:]
        return replace(event, attributes=attributes, tags=superseding(tags, earlier.tags if earlier else ()))

    def _deleted(self, attribute: Attribute) -> Attribute:
        attribute = replace(attribute, to_ids=False, deleted=True, tags=standing(attribute.tags))
        if tlp := self.restricted.get(attribute.value):
            return replace(attribute, comment=f"TLP:{tlp.upper()}", tags=(marking_tag(tlp),))
        return attribute

    def _changed(self, attribute: Attribute, before: Attribute | None, stamp: int) -> Attribute:
        attribute.timestamp = max(attribute.timestamp, stamp)
        if before is None:
            return attribute
        if (attribute.comment, attribute.deleted) == (before.comment, before.deleted) and stamp:
            if attribute.tags == before.tags:
                return before
            if attribute.tags == standing(before.tags):
                is_recent = self.now - before.timestamp < _SECONDS_KEPT_BRIEFLY
                return before if is_recent else replace(before, tags=attribute.tags)
        return replace(attribute, tags=superseding(attribute.tags, before.tags))

    def _is_restricted(self, attribute: Attribute) -> bool:
        """Its comment remembers, when the listing that marked it has gone too."""
        return attribute.value in self.restricted or bool(re.fullmatch(r"TLP:\S+", attribute.comment))

    def _is_delivered(self, attribute: Attribute) -> bool:
        kept = _SECONDS_KEPT_BRIEFLY if self._is_restricted(attribute) else _SECONDS_KEPT
        return attribute.deleted and self.now - attribute.timestamp > kept
