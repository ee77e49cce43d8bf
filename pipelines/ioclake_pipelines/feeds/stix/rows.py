"""A batch of objects as rows of the day's tables."""

from collections.abc import Iterable, Sequence, Set
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ioclake.catalog.feeds import LINKS, LISTINGS
from ioclake_pipelines.feeds.stix import limits
from ioclake_pipelines.feeds.stix.bare_objects import is_observable, read_observable
from ioclake_pipelines.feeds.stix.limits import PackageError
from ioclake_pipelines.feeds.stix.links import read_link
from ioclake_pipelines.feeds.stix.markings import Markings, Marks, refs_of
from ioclake_pipelines.feeds.stix.objects import Batch, Fields, without_surrogates
from ioclake_pipelines.feeds.stix.patterns import Found, Listing, read_pattern
from ioclake_pipelines.feeds.stix.properties import Properties, Said
from ioclake_pipelines.feeds.stix.shapes import Listings
from ioclake_pipelines.feeds.stix.times import timestamps

Columns = dict[str, "pa.Array"]
Reject = tuple[str | None, str, str]
Texts = tuple[str, ...] | None


class Rows(NamedTuple):
    listings: Columns
    rejects: list[Reject]
    listing: set[int]
    """The places in the batch of the objects that list a value."""


def is_indicator(fields: Fields) -> bool:
    """Where the type is missing or misspelt, the id and the pattern tell."""
    by_id, has_pattern = (fields.id or "").startswith("indicator--"), fields.pattern is not None
    if not fields.type:
        return by_id or has_pattern
    return fields.type.strip().lower() == "indicator" or (by_id and has_pattern)


class BatchRows:
    def __init__(self, batch: Batch, markings: Markings, properties: Properties) -> None:
        self._batch, self._markings, self._properties = batch, markings, properties
        fields = batch.fields
        self._types = ["indicator" if f.type == "indicator" or is_indicator(f) else f.type for f in fields]
        self.indicators = [index for index, type_ in enumerate(self._types) if type_ == "indicator"]
        self.has_malware = "malware" in self._types
        self._modified = [f.modified for f in fields]
        offsets = pa.array(accumulate(map(len, batch.texts), initial=0), pa.int32())
        self.objects: Columns = {
            "stix_id": pa.array([f.id for f in fields], pa.string()),
            "type": pa.array(self._types, pa.string()),
            "object": pa.StringArray.from_buffers(
                len(fields), offsets.buffers()[1], pa.py_buffer(b"".join(batch.texts))
            ),
            "modified": timestamps(self._modified),
            "revoked": pa.array([f.revoked is True for f in fields], pa.bool_()),
        }

    def links(self, listing: Set[int]) -> Columns:
        """Of the objects that are not among those `listing` a value."""
        fields, texts = self._batch.fields, self._batch.texts
        links = {
            index: link
            for index, type_ in enumerate(self._types)
            if type_ and index not in listing
            if (link := read_link(type_, fields[index], bytes(texts[index]), self._markings))
        }
        if not links:
            return {}
        owners = pa.array(list(links), pa.int32())
        columns = {name: self.objects[name].take(owners) for name in ("modified", "revoked")}
        columns["created"] = timestamps([link.get("created") for link in links.values()])
        return columns | {
            field.name: pa.array([link.get(field.name) for link in links.values()], field.type)
            for field in LINKS.arrow_schema
            if field.name not in (*columns, "feed", "feed_date")
        }

    def of_indicators(self) -> Rows:
        fields = self._batch.fields
        patterns, left = [], []
        for index in self.indicators:
            each = fields[index]
            if each.pattern and (each.pattern_type == "stix" or is_stix_language(each.pattern_type)):
                patterns.append((index, each.pattern))
            else:
                left.append(index)
        listings = Listings()
        left += listings.add_regular(patterns)
        return self._rows(listings, ((index, self._read_indicator(index)) for index in sorted(left)))

    def of_bare_objects(self) -> Rows:
        """What observable objects would list, in a package with no indicator."""
        observables = [(index, fields) for index, fields in enumerate(self._batch.fields) if is_observable(fields)]
        return self._rows(Listings(), ((at, read_observable(fields, self._text(at))) for at, fields in observables))

    def _text(self, index: int) -> str:
        return bytes(self._batch.texts[index]).decode()

    def _read_indicator(self, index: int) -> Found:
        fields = self._batch.fields[index]
        if fields.pattern is None:
            return Found([], [("invalid: the indicator has no pattern, or one that is no string", self._text(index))])
        if not is_stix_language(fields.pattern_type):
            return Found([], [(f"untracked: a pattern in {(fields.pattern_type or '')[:40]!r}", fields.pattern)])
        return read_pattern(fields.pattern)

    def _rows(self, listings: Listings, more: Iterable[tuple[int, Found]]) -> Rows:
        rejects: list[Reject] = []
        for index, found in more:
            listings.add(index, found.listings)
            rejects += [(self._batch.fields[index].id, *reject) for reject in found.rejects]
        listing = set(listings.owners)
        if not listing:
            return Rows({}, rejects, listing)
        shared = self._shared(listing)
        owners = pa.array(listings.owners, pa.int32())
        _check_repetition(shared, owners)
        columns = {
            name: pa.array(values, LISTINGS.arrow_schema.field(name).type)
            for name, values in zip(Listing._fields, listings.columns, strict=True)
        }
        return Rows(columns | {name: column.take(owners) for name, column in shared.items()}, rejects, listing)

    def _shared(self, listing: Set[int]) -> Columns:
        """For each object, what its listings take from it."""
        fields, texts = self._batch.fields, self._batch.texts
        if len(listing) < len(texts):
            texts = [text if index in listing else b"{}" for index, text in enumerate(texts)]
        properties, said = self._properties.read(texts, self._batch.names)
        # Most objects are labelled and marked as others are, so each way is read once.
        ways: dict[tuple[Any, ...], int] = {}
        chosen = [
            ways.setdefault(
                (f.labels, f.indicator_types, own, refs_of(f) if f.granular_markings else f.object_marking_refs),
                len(ways),
            )
            for f, own in zip(fields, said, strict=True)
        ]
        described = [self._described(*way) for way in ways]
        taken = pa.array(chosen, pa.int32())
        confidences = [f.confidence for f in fields]
        return {
            **{name: self.objects[name] for name in ("stix_id", "modified", "revoked")},
            **{
                name: pa.array(values, LISTINGS.arrow_schema.field(name).type).take(taken)
                for name, values in zip(("labels", "family", *Marks._fields), zip(*described, strict=True), strict=True)
            },
            "name": pa.array([f.name for f in fields], pa.string()),
            "confidence": pa.array(
                [c if c is None or (type(c) is int and 0 <= c <= 100) else _confidence(c) for c in confidences],
                pa.int32(),
            ),
            "created": self._times([f.created for f in fields]),
            "valid_from": self._times([f.valid_from for f in fields]),
            "valid_until": timestamps([f.valid_until for f in fields]),
            "properties": pa.array(properties, pa.string()),
        }

    def _times(self, texts: list[str | None]) -> "pa.Array":
        return self.objects["modified"] if texts == self._modified else timestamps(texts)

    def _described(self, labels: Texts, types: Texts, said: Said, refs: Texts) -> tuple[Any, ...]:
        merged = list(dict.fromkeys((*(labels or ()), *(types or ()), *said.labels)))
        return merged, said.family, *self._markings.marks(refs or (), merged)


def _check_repetition(shared: Columns, owners: "pa.Array") -> None:
    """Each listing repeats its indicator's name and more, so a long name on a long pattern would fill the memory."""
    limit = limits.MAX_REPEATED_CHARACTERS
    counts = pc.value_counts(owners)
    total = sum(column.nbytes for column in shared.values())
    if total * pc.max(counts.field("counts")).as_py() <= limit:
        return
    sizes = (
        count * sum(column.slice(owner, 1).nbytes for column in shared.values())
        for owner, count in zip(counts.field("values").to_pylist(), counts.field("counts").to_pylist(), strict=True)
        if count > 1
    )
    if sum(sizes) > limit:
        raise PackageError(
            f"An indicator's id, name, labels and properties, once for each value, pass the limit of {limit:,} bytes."
        )


def is_stix_language(pattern_type: str | None) -> bool:
    return not pattern_type or pattern_type.strip().lower().startswith("stix")


def reject_columns(rejects: Sequence[Reject]) -> Columns:
    ids, reasons, originals = zip(*rejects, strict=True)
    return {
        "stix_id": pa.array(ids, pa.string()),
        "reason": pa.array(reasons, pa.string()),
        "original": pa.array(map(without_surrogates, originals), pa.string()),
    }


def _confidence(value: Any) -> int | None:
    """A whole number from 0 to 100, written as a string or with a point. A fraction is on some other scale."""
    if type(value) not in (str, float):
        return None
    try:
        number = float(value)
    except ValueError:
        return None
    return int(number) if 0 <= number <= 100 and number.is_integer() else None
