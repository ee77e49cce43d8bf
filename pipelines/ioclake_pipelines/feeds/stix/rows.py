"""A batch of objects as rows of the day's tables."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa

from ioclake.catalog.feeds import LISTINGS
from ioclake_pipelines.feeds.stix import limits
from ioclake_pipelines.feeds.stix.bare_objects import is_observable, read_observable
from ioclake_pipelines.feeds.stix.limits import PackageError
from ioclake_pipelines.feeds.stix.markings import Markings, labelled_level, strictest
from ioclake_pipelines.feeds.stix.objects import Batch, Fields, without_surrogates
from ioclake_pipelines.feeds.stix.patterns import Found, Listing, read_pattern
from ioclake_pipelines.feeds.stix.shapes import Listings
from ioclake_pipelines.feeds.stix.times import timestamps

Columns = dict[str, "pa.Array"]
Reject = tuple[str | None, str, str]


class Rows(NamedTuple):
    listings: Columns
    rejects: list[Reject]


def is_indicator(fields: Fields) -> bool:
    """Where the type is missing or misspelt, the id and the pattern tell."""
    by_id, has_pattern = (fields.id or "").startswith("indicator--"), fields.pattern is not None
    if not fields.type:
        return by_id or has_pattern
    return fields.type.strip().lower() == "indicator" or (by_id and has_pattern)


class BatchRows:
    def __init__(self, batch: Batch, markings: Markings) -> None:
        self._batch = batch
        self._markings = markings
        fields = batch.fields
        types = ["indicator" if f.type == "indicator" or is_indicator(f) else f.type for f in fields]
        self.indicators = [index for index, type_ in enumerate(types) if type_ == "indicator"]
        self.has_malware = "malware" in types
        offsets = pa.array(accumulate(map(len, batch.texts), initial=0), pa.int32())
        self.objects: Columns = {
            "stix_id": pa.array([f.id for f in fields], pa.string()),
            "type": pa.array(types, pa.string()),
            "object": pa.StringArray.from_buffers(
                len(fields), offsets.buffers()[1], pa.py_buffer(b"".join(batch.texts))
            ),
            "modified": timestamps([f.modified for f in fields]),
            "revoked": pa.array([f.revoked is True for f in fields], pa.bool_()),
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
        if not listings.owners:
            return Rows({}, rejects)
        self._check_repetition(listings.owners)
        owners = pa.array(listings.owners, pa.int32())
        columns = {
            name: pa.array(values, LISTINGS.arrow_schema.field(name).type)
            for name, values in zip(Listing._fields, listings.columns, strict=True)
        }
        return Rows(columns | {name: column.take(owners) for name, column in self._shared().items()}, rejects)

    def _check_repetition(self, owners: list[int]) -> None:
        """Each listing repeats its indicator's name, so a long name on a long pattern would fill the memory."""
        limit = limits.MAX_REPEATED_CHARACTERS
        if max(map(len, self._batch.texts)) * len(owners) <= limit:
            return
        sizes = [
            sum(len(text or "") + 4 for text in (f.id, f.name, *(f.labels or ()), *(f.indicator_types or ())))
            for f in self._batch.fields
        ]
        if sum(sizes[owner] for owner in owners) > limit:
            raise PackageError(
                f"An indicator's id, name and labels, once for each value, pass the limit of {limit:,} characters."
            )

    def _shared(self) -> Columns:
        """For each object, what its listings take from it."""
        fields = self._batch.fields
        label_sets: dict[tuple[tuple[str, ...] | None, ...], int] = {}
        chosen = [label_sets.setdefault((f.labels, f.indicator_types), len(label_sets)) for f in fields]
        labels = [list(dict.fromkeys(label for part in parts for label in part or ())) for parts in label_sets]
        levels = self._markings.levels(fields)
        if any(labelled := [labelled_level(some) for some in labels]):
            levels = [strictest((level, labelled[index])) for level, index in zip(levels, chosen, strict=True)]
        confidences = [f.confidence for f in fields]
        return {
            **{name: self.objects[name] for name in ("stix_id", "modified", "revoked")},
            "name": pa.array([f.name for f in fields], pa.string()),
            "labels": pa.array(labels, LISTINGS.arrow_schema.field("labels").type).take(pa.array(chosen, pa.int32())),
            "confidence": pa.array(
                [c if c is None or (type(c) is int and 0 <= c <= 100) else _confidence(c) for c in confidences],
                pa.int32(),
            ),
            "valid_from": timestamps([f.valid_from for f in fields]),
            "valid_until": timestamps([f.valid_until for f in fields]),
            "tlp": pa.array(levels, pa.string()),
        }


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
