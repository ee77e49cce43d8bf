"""What was and was not searched and shown, without which "no hits" would mean little."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ioclake.files.streams import Source
from ioclake.hunt.long_records import MAX_EVENT_BYTES
from ioclake.hunt.parsing import LINES_NAMED
from ioclake.text import counted, valid_text

# A shared host can have thousands of listed URLs, and each line that visits it would bring them all.
MOST_SIMILAR = 10


class Counts(NamedTuple):
    shown: int
    filtered: int
    """Hits that --active or --new-since left out."""
    crowded: int
    """Observed values with more similar URLs than are shown."""
    near: int
    """Lines that name the host of a listed URL, and gave no hit."""


def footer(sources: Sequence[Source], counts: Counts, coverage: str, *, detected: bool) -> str:
    lines = [valid_text(_account(source, detected)) for source in sources]
    lines += _left_out(counts)
    read, unreadable = sum(s.lines for s in sources), sum(s.unreadable for s in sources)
    outcome = counted(counts.shown, "hit") if counts.shown else "No hits"
    if counts.filtered and not counts.shown:
        outcome = "No hits that pass the filter"
    if failed := sum(bool(source.problem) for source in sources):
        outcome = f"Incomplete: {counted(failed, 'file')} not read to the end. {counted(counts.shown, 'hit')} so far"
    return "\n".join([*lines, coverage, f"{outcome}. Read {counted(read, 'line')}; could not read {unreadable:,}."])


def _left_out(counts: Counts) -> Iterator[str]:
    if counts.crowded:
        yield (
            f"{counted(counts.crowded, 'observed value')} had more than {MOST_SIMILAR} path or host matches; the "
            "active and most recent are shown. `ioclake lookup` shows them all."
        )
    if counts.filtered:
        yield f"--active or --new-since left out {counted(counts.filtered, 'hit')}."
    if counts.near:
        yield f"Not shown without --hosts: {counted(counts.near, 'other line')} on the hosts of listed URLs."


def _account(source: Source, detected: bool) -> str:
    if source.format == "ZIP archive" and not source.problem:
        return f"{source.name}: {source.format}."
    text = f"{source.name}: {source.format}, {counted(source.lines, 'line')}."
    if detected and source.encoding not in (None, "utf-8"):
        text += f" Read as {source.encoding}; if it is not, name its encoding with --encoding."
    if source.stray:
        text += f" {counted(source.stray, 'stray byte')} replaced."
    if source.long_events:
        text += f" {counted(source.long_events, 'event')} of over {MAX_EVENT_BYTES >> 10} KB searched as plain text."
    if source.unreadable:
        more = ", ..." * (source.unreadable > LINES_NAMED)
        where = ", ".join(map(str, source.first_unreadable)) + more
        text += f" {source.unreadable:,} damaged or not in that format, and searched only as text (line {where})."
    if source.problem:
        return (f"{text}\n" if source.lines else "") + f"Error: {source.name} {source.problem}"
    return text
