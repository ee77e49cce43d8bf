"""The TLP level of an object, from the markings that it refers to and from its labels."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ioclake.catalog.indicators.tlp import LEVELS, TLP_1_IDS, TLP_2_IDS
from ioclake_pipelines.feeds.stix.objects import LENIENT, Batch, Fields

_BY_ID = {id_: level for ids in (TLP_1_IDS, TLP_2_IDS) for level, id_ in ids.items()} | {
    # OpenCTI's own, which is older than OASIS's.
    "marking-definition--826578e1-40ad-459f-bc73-ede076f81f37": "amber+strict"
}
_NAME = re.compile(r"\s*+(tlp[\s:_-]*+)?(white|clear|green|red|amber)([\s+_-]*+strict)?\s*+", re.IGNORECASE | re.ASCII)


class Markings:
    """The well-known markings, and those that one package defines under ids of its own."""

    def __init__(self) -> None:
        self._levels = dict(_BY_ID)
        self._consulted = False
        self.defined_late = False
        """A definition came after objects that may refer to it, so their levels cannot be trusted."""

    def learn(self, batch: Batch) -> None:
        for index in [index for index, fields in enumerate(batch.fields) if fields.type == "marking-definition"]:
            id_ = (batch.fields[index].id or "").strip().lower()
            known = self._levels.get(id_)
            level = strictest([known, *_defined_levels(LENIENT.decode(bytes(batch.texts[index]).decode()))])
            if level and level != known:
                self._levels[id_] = level
                self.defined_late = self.defined_late or self._consulted

    def levels(self, objects: Sequence[Fields]) -> list[str | None]:
        """For each object, the strictest of its markings. One on any property counts for the whole object."""
        refs = [_all_refs(f) if f.granular_markings else f.object_marking_refs for f in objects]
        levels = {some: strictest(self._levels.get(ref.strip().lower()) for ref in some) for some in set(refs) if some}
        self._consulted = self._consulted or bool(levels)
        return list(map(levels.get, refs))  # type: ignore[arg-type]


def labelled_level(labels: Iterable[str]) -> str | None:
    """The level of a label such as `tlp:red`, which is how MISP and its like pass a marking on."""
    return strictest(_level(label) for label in labels if "tlp" in label.lower())


def strictest(levels: Iterable[str | None]) -> str | None:
    return max(filter(None, levels), key=LEVELS.index, default=None)


def _all_refs(fields: Fields) -> tuple[str, ...]:
    granular = fields.granular_markings if isinstance(fields.granular_markings, list) else [fields.granular_markings]
    refs = (marking.get("marking_ref") for marking in granular if isinstance(marking, dict))
    return (*(fields.object_marking_refs or ()), *(ref for ref in refs if isinstance(ref, str)))


def _defined_levels(marking: dict[str, Any]) -> Iterator[str | None]:
    extensions = marking.get("extensions")
    for part in (marking, marking.get("definition"), *(extensions.values() if isinstance(extensions, dict) else ())):
        for key, text in part.items() if isinstance(part, dict) else ():
            # A bare colour is a level only under a key such as `tlp` or `tlp_2_0`.
            if isinstance(text, str) and "tlp" in (key + text).lower():
                yield _level(text)


def _level(text: str) -> str | None:
    found = _NAME.fullmatch(text)
    if found is None:
        return None
    colour = found[2].lower().replace("white", "clear")
    return "amber+strict" if colour == "amber" and found[3] else colour
