"""A log's text as batches of records, each with its real line number, in a format told from the content."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ioclake.files.streams import Source
from ioclake.hunt.layouts import TEXT, Delimited, Json, Layout, Squid, WindowsEvents, Zeek, find_header, split

_SAMPLE_LINES = 200
# A quote or a brace that is still open after this many lines was a slip.
_MAX_RECORD_LINES = 10_000

Line = tuple[int, bytes]


class Batch(NamedTuple):
    source: Source
    layout: Layout
    numbers: pa.Int64Array
    """The line on which each record starts."""
    records: pa.BinaryArray
    offsets: pa.Int32Array | None = None
    """What tells the pieces of one long line apart."""

    def filter(self, mask: pa.BooleanArray) -> "Batch":
        offsets = None if self.offsets is None else self.offsets.filter(mask)
        return self._replace(numbers=self.numbers.filter(mask), records=self.records.filter(mask), offsets=offsets)


def read_text(source: Source, blocks: Iterator[bytes]) -> Iterator[Batch]:
    # Two blocks, because a last line with no line end is a block of its own.
    if not (opening := list(islice(blocks, 2))):
        return
    first = b"\n".join(opening)
    start = first.lstrip(b"\n")
    sample = [line[:100_000].decode(errors="replace") for line in start.split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]]
    layout, skipped = _detect(sample)
    source.format = layout.name
    batches = _lines(source, layout, chain([first], blocks))
    if any(line.lower().startswith("#fields") for line in sample) and not isinstance(layout, Json):
        yield from _sections(batches)
    elif isinstance(layout, Delimited):
        yield from _joined(_after_title(batches, len(first) - len(start) + skipped), _csv_rule(layout))
    elif isinstance(layout, Json) and _is_indented(sample):
        yield from _joined(batches, _INDENTED_JSON)
    elif isinstance(layout, WindowsEvents):
        yield from _joined(batches, _WINDOWS_EVENT)
    else:
        yield from batches


def _detect(sample: list[str]) -> tuple[Layout, int]:
    """The layout, and how many lines come before its records."""
    filled = [line.strip() for line in sample if line.strip()]
    if 2 * sum(bool(re.match(Squid.START, line)) for line in filled) >= len(filled) > 0:
        return Squid(), 0
    if 2 * sum(bool(re.match(r'\[?\s*\{\s*"', line)) for line in filled) >= len(filled) > 0 or _is_indented(sample):
        return Json(), 0
    if filled and filled[0].startswith("<") and any(WindowsEvents.START.search(line) for line in filled[:5]):
        return WindowsEvents(), 0
    found = []
    for delimiter in "\t,;|":
        rows = [split(line, delimiter) for line in sample]
        # The lines of a row that spans several say nothing about the width of rows.
        inside = False
        for index, line in enumerate(sample):
            was_inside, inside = inside, inside ^ (line.count('"') % 2 == 1)
            rows[index] = [] if was_inside or inside else rows[index]
        if (header := find_header(rows)) is not None and len(rows[header]) > 1:
            found.append((len(rows[header]), Delimited(delimiter, rows[header]), header + 1))
    return max(found, key=lambda option: option[0])[1:] if found else (TEXT, 0)


def _is_indented(sample: list[str]) -> bool:
    """A comment or a code fence may come first."""
    return bool(re.search(r'(?m)^\s*(\[\s*)?\{ *\n\s*"', "\n".join(sample[:6])))


def _lines(source: Source, layout: Layout, blocks: Iterable[bytes]) -> Iterator[Batch]:
    for block in blocks:
        lines = pc.split_pattern(pa.array([block], pa.binary()), "\n").flatten()
        numbers = pa.arange(source.lines + 1, source.lines + 1 + len(lines))
        source.lines += len(lines)
        yield Batch(source, layout, numbers, lines)


def _part(batch: Batch, layout: Layout, start: int, stop: int | None = None) -> Batch:
    return Batch(batch.source, layout, batch.numbers[start:stop], batch.records[start:stop])


def _after_title(batches: Iterator[Batch], count: int) -> Iterator[Batch]:
    """Title rows and the header are searched too, as text: they may be data that only looks like names."""
    first = next(batches)
    yield _part(first, TEXT, 0, count)
    yield _part(first, first.layout, count)
    yield from batches


def _sections(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Zeek and W3C logs name their columns in a `#fields` line, and again wherever two logs were joined."""
    layout = TEXT
    for batch in batches:
        headers = pc.indices_nonzero(pc.match_substring_regex(batch.records, "^#(fields|Fields:)[\t ,|]")).to_pylist()
        for start, stop in pairwise([-1, *headers, len(batch.records)]):
            if start >= 0:
                header = batch.records[start].as_py().decode(errors="replace")
                if header.startswith("#fields"):
                    layout = Zeek(header[7], header[8:].split(header[7]))
                else:
                    names = header.removeprefix("#Fields:").strip()
                    delimiter = next((mark for mark in "\t," if mark in names), " ")
                    layout = Delimited(delimiter, names.replace(",", " ").split(), "W3C extended log")
                batch.source.format = layout.name
            yield _part(batch, layout, start + 1, stop)


class _Rule(NamedTuple):
    """How to tell a record of several lines."""

    opens: Callable[[bytes], object]
    closes: Callable[[bytes, bytes], object]
    """Given the record's first line, and a later one."""
    is_whole: Callable[[bytes], object] = bool
    may_open: Callable[[Batch], object] = bool


def _csv_rule(layout: Delimited) -> _Rule:
    """A row spans lines where a quoted cell does."""

    def may_open(batch: Batch) -> bool:
        quoted = batch.records.filter(pc.match_substring(batch.records, '"'))
        return batch.layout is layout and layout.suspects(quoted).true_count > 0

    return _Rule(
        lambda line: b'"' in line and layout.unclosed.fullmatch(line),
        lambda _, line: not layout.unclosed.fullmatch(b'"' + line),
        layout.closed.fullmatch,
        may_open,
    )


def _opens_event(line: bytes) -> bool:
    return max(line.rfind(b"<Event "), line.rfind(b"<Event>")) > line.rfind(b"</Event>")


_WINDOWS_EVENT = _Rule(_opens_event, lambda _, line: b"</Event>" in line and not _opens_event(line))
# As `jq` and PowerShell write it.
_INDENTED_JSON = _Rule(
    lambda line: line.strip() in (b"{", b"[{"),
    lambda first, line: line.startswith(first.removesuffix(first.lstrip()) + b"}"),
)


def _joined(batches: Iterable[Batch], rule: _Rule) -> Iterator[Batch]:
    """Join the lines of each record. Those of a record that never ends properly stay apart, so none is swallowed."""
    pending: list[Line] = []
    for batch in batches:
        if not pending and not rule.may_open(batch):
            yield batch
            continue
        lines = zip(batch.numbers.to_pylist(), batch.records.to_pylist(), strict=True)
        yield batch_of(batch.source, batch.layout, list(_records(lines, rule, pending)))
    if pending:
        yield batch_of(batch.source, batch.layout, [*_inside(pending, rule), *pending])


def _records(lines: Iterable[Line], rule: _Rule, pending: list[Line]) -> Iterator[Line]:
    """Those that these lines complete. The lines of an open one are left in `pending`."""
    for number, line in lines:
        if not pending and not rule.opens(line):
            yield number, line
            continue
        pending.append((number, line))
        if len(pending) > 1 and rule.closes(pending[0][1], line):
            record = b"\n".join(text for _, text in pending)
            yield from [(pending[0][0], record)] if rule.is_whole(record) else pending
            pending.clear()
        elif len(pending) > _MAX_RECORD_LINES:
            yield from _inside(pending, rule)
            # Or a file in which nothing closes would be read once for each line.
            if len(pending) > _MAX_RECORD_LINES // 2:
                yield from pending
                pending.clear()


def _inside(pending: list[Line], rule: _Rule) -> Iterator[Line]:
    """Give up on an open record. It may be an envelope, long or cut short, with whole records in it."""
    first, *rest = pending
    pending.clear()
    yield first
    yield from _records(rest, rule, pending)


def batch_of(source: Source, layout: Layout, numbered: list[Line]) -> Batch:
    numbers, records = [number for number, _ in numbered], [record for _, record in numbered]
    return Batch(source, layout, pa.array(numbers, pa.int64()), pa.array(records, pa.binary()))
