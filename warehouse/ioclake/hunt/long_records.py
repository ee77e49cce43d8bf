"""Cutting a very long record into pieces, so that the prefilter can pass over most of it."""

import hashlib
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ioclake.hunt.events import Event
from ioclake.hunt.fields import parse_json
from ioclake.hunt.layouts import TEXT, Json, Layout, WindowsEvents, documents
from ioclake.hunt.reading import Batch

MAX_EVENT_BYTES = 64 << 10
"""A longer event is searched as plain text, in excerpts."""
_STEP = 2048
_OVERLAP = 256
_PIECES_A_BATCH = 2000
# Where to cut, the safest first, and how far on to seek it. A word with no dot needs no word before it.
_CUTS = [
    (re.compile(rb"\s(?=[^\s.]++\s)"), _OVERLAP),
    *((re.compile(mark), 8192) for mark in (rb"\s", rb'["<]', rb"[,;|]", rb"[^\x80-\xbf]|$")),
]
_MEMBERS = msgspec.json.Decoder(list[msgspec.Raw] | dict[str, msgspec.Raw])


class Excerpts(Layout):
    """The pieces of one long event. Each has the event's identity, and the time and client that its ends show."""

    def __init__(self, event: bytes, offset: int) -> None:
        self.offset = offset
        self.digest = hashlib.sha256(event.strip()).hexdigest()[:32]
        self.ends = event[: _cut(event, _STEP)] + b" " + event[_cut(event, len(event) - _STEP) :]

    @cached_property
    def _context(self) -> Event:
        return TEXT.events(self.ends)[0][0]

    def events(self, record: bytes) -> tuple[list[Event], bool]:
        events, _ = TEXT.events(record)
        return [event._replace(time=self._context.time, client=self._context.client) for event in events], True


def in_pieces(batch: Batch) -> Iterator[Batch]:
    """The batch, with each long record replaced by its events, or else by excerpts."""
    is_long = pc.greater(pc.binary_length(batch.records), MAX_EVENT_BYTES)
    if not is_long.true_count:
        yield batch
        return
    yield batch.filter(pc.invert(is_long))
    for row in pc.indices_nonzero(is_long).to_pylist():
        line, events = batch.numbers[row].as_py(), _events(batch.layout, batch.records[row].as_py())
        placed = list(zip(accumulate(map(len, events), initial=0), events, strict=False))
        yield from _batches(batch, batch.layout, line, [each for each in placed if len(each[1]) <= MAX_EVENT_BYTES])
        for offset, event in placed:
            if len(event) > MAX_EVENT_BYTES:
                batch.source.long_events += 1
                excerpts = Excerpts(event, offset)
                yield from _batches(batch, excerpts, line, list(enumerate([excerpts.ends, *_excerpts(event)])))


def _batches(whole: Batch, layout: Layout, line: int, placed: list[tuple[int, bytes]]) -> Iterator[Batch]:
    for start in range(0, len(placed), _PIECES_A_BATCH):
        offsets, pieces = zip(*placed[start : start + _PIECES_A_BATCH], strict=True)
        lines = pa.repeat(line, len(pieces))
        yield Batch(whole.source, layout, lines, pa.array(pieces, pa.binary()), pa.array(offsets, pa.int32()))


def _events(layout: Layout, record: bytes) -> list[bytes]:
    if isinstance(layout, WindowsEvents):
        return re.split(WindowsEvents.START.pattern.encode(), record)
    if isinstance(layout, Json):
        try:
            return _json_events(record)
        except (msgspec.DecodeError, ValueError, RecursionError):
            return [record]
    return [record]


def _json_events(record: bytes) -> list[bytes]:
    """The objects of an array, or those of an envelope and then the rest of it."""
    array = record.removeprefix("\ufeff".encode()).rstrip(b", ")
    while isinstance(members := _MEMBERS.decode(array), dict):
        array = bytes(max(members.values(), key=len))
    elements = list(map(bytes, members))
    if not elements or not elements[0].startswith(b"{"):
        return [record]
    before, _, after = record.partition(array)
    if b"{" not in before:
        return elements
    is_envelope = len(documents(parse_json((before + b"[" + elements[0] + b"]" + after).decode()))) > 1
    return [*elements, before + b"[]" + after] if is_envelope else [record]


def _excerpts(event: bytes) -> Iterator[bytes]:
    """They overlap, so that a value keeps the words beside it."""
    cuts = [0]
    while cuts[-1] < len(event):
        cuts.append(_cut(event, cuts[-1] + _STEP))
    for start, stop in pairwise(cuts):
        yield event[start : _cut(event, stop + _OVERLAP)]


def _cut(event: bytes, start: int) -> int:
    """The first good place from there on. A value is cut only where nothing ends one for 8 KB."""
    if start >= len(event):
        return len(event)
    return next(found.start() for cut, reach in _CUTS if (found := cut.search(event, start, start + reach)))
