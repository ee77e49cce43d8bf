"""What an object's markings and labels say, as far as its own package tells."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ioclake.catalog.indicators.tlp import LEVELS, PAP_IDS, TLP_1_IDS, TLP_2_IDS
from ioclake_pipelines.feeds.stix.objects import LENIENT, Batch, Fields, strings

_NAME = r"\s*+({}[\s:_-]*+)?(white|clear|green|red|amber)([\s+_-]*+strict)?\s*+"
_NAMES = {protocol: re.compile(_NAME.format(protocol), re.IGNORECASE | re.ASCII) for protocol in ("tlp", "pap")}


class Marks(NamedTuple):
    tlp: str | None = None
    pap: str | None = None
    marking_refs: tuple[str, ...] | None = None
    """The ids that are not well known. Any package of the feed may define them."""


_WELL_KNOWN = {
    **{id_: Marks(tlp=level) for ids in (TLP_1_IDS, TLP_2_IDS) for level, id_ in ids.items()},
    **{id_: Marks(pap=level) for level, id_ in PAP_IDS.items()},
    # OpenCTI's own, which is older than OASIS's.
    "marking-definition--826578e1-40ad-459f-bc73-ede076f81f37": Marks(tlp="amber+strict"),
    # PAP:WHITE
    "marking-definition--a3bea94c-b469-41dc-9cfe-d6e7daba7730": Marks(pap="clear"),
}


class Markings:
    """The well-known markings, and those that one package defines under ids of its own."""

    def __init__(self) -> None:
        self._defined = dict(_WELL_KNOWN)
        self._used: set[str] = set()
        self.defined_late = False
        """A level was defined after objects that refer to it, so theirs cannot be trusted."""

    def learn(self, batch: Batch) -> None:
        for index in [index for index, fields in enumerate(batch.fields) if fields.type == "marking-definition"]:
            id_ = marking_id(batch.fields[index].id or "")
            known = self._defined.get(id_, Marks())
            self._defined[id_] = _strictest([known, read_definition(bytes(batch.texts[index]))[0]])
            self.defined_late = self.defined_late or (id_ in self._used and self._defined[id_] != known)

    def own_refs(self) -> list[str]:
        """The ids that objects have referred to, other than the well-known ones."""
        return sorted(self._used - _WELL_KNOWN.keys())

    def marks(self, refs: Iterable[str], labels: Iterable[str]) -> Marks:
        """Labels such as `tlp:red` count too, since that is how MISP and its like pass a marking on."""
        ids = set(filter(None, map(marking_id, refs)))
        self._used |= ids
        labelled = [Marks(_named("tlp", "", label), _named("pap", "", label)) for label in labels]
        found = _strictest([*labelled, *(self._defined.get(id_, Marks()) for id_ in ids)])
        return found._replace(marking_refs=tuple(sorted(ids - _WELL_KNOWN.keys())) or None)


def marking_id(text: str) -> str:
    return text.strip().lower()


def refs_of(fields: Fields) -> tuple[str, ...]:
    """A marking on any property counts for the whole object."""
    if not fields.granular_markings:
        return fields.object_marking_refs or ()
    granular = fields.granular_markings if isinstance(fields.granular_markings, list) else [fields.granular_markings]
    refs = (marking.get("marking_ref") if isinstance(marking, dict) else marking for marking in granular)
    return (*(fields.object_marking_refs or ()), *(text for ref in refs for text in strings(ref) or ()))


def read_definition(text: bytes) -> tuple[Marks, str | None]:
    """The levels that a marking definition gives, or else its statement."""
    marking = LENIENT.decode(text.decode())
    texts = list(_texts(marking))
    tlp, pap = (_highest(_named(name, key, text) for key, text in texts) for name in _NAMES)
    if tlp or pap:
        return Marks(tlp, pap), None
    claimed = str(marking.get("definition_type")).lower()
    if claimed in _NAMES:  # a level that nobody knows
        return Marks(**{claimed: "red"}), None  # type: ignore[arg-type]
    said = dict(texts)
    terms = marking.get("definition") or marking.get("extensions")
    return Marks(), said.get("statement") or said.get("name") or (json.dumps(terms) if terms else None)


def _texts(marking: dict[str, Any]) -> Iterator[tuple[str, str]]:
    extensions = marking.get("extensions")
    for part in (marking, marking.get("definition"), *(extensions.values() if isinstance(extensions, dict) else ())):
        if isinstance(part, dict):
            yield from ((key, text) for key, value in part.items() for text in strings(value) or ())


def _strictest(marks: list[Marks]) -> Marks:
    return Marks(_highest(each.tlp for each in marks), _highest(each.pap for each in marks))


def _highest(levels: Iterable[str | None]) -> str | None:
    return max(filter(None, levels), key=LEVELS.index, default=None)


def _named(protocol: str, key: str, text: str) -> str | None:
    """The level that a text names. A bare colour is one only under a key such as `tlp` or `tlp_2_0`."""
    found = _NAMES[protocol].fullmatch(text)
    if found is None or protocol not in (key + text).lower():
        return None
    colour = found[2].lower().replace("white", "clear")
    return "amber+strict" if (protocol, colour) == ("tlp", "amber") and found[3] else colour
