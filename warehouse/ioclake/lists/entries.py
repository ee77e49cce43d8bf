"""What the readers of each format hand on: entries as they are written, and an account of all that was left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Literal, NamedTuple

import pyarrow as pa

from ioclake.errors import UsageError

BLOCK_ROWS = 20_000
MAX_REJECTS = 10_000

DETAILS = pa.schema(
    [
        *((name, pa.timestamp("us", "UTC")) for name in ("first_seen", "valid_until")),
        ("name", pa.string()),
        ("family", pa.string()),
        ("labels", pa.list_(pa.string())),
        ("confidence", pa.int32()),
        ("tlp", pa.string()),
        ("pap", pa.string()),
    ]
)
VALUES = pa.schema(
    [*((name, pa.string()) for name in ("kind", "value", "host", "canonical_url")), ("repaired", pa.bool_())]
)
SCHEMA = pa.schema([*VALUES, ("file_hash", pa.string()), *DETAILS])

Stance = Literal["", "block", "allow"]


class Refused(UsageError):
    """A file cannot be read, or not without guessing."""


class Details(NamedTuple):
    first_seen: datetime | None = None
    valid_until: datetime | None = None
    name: str | None = None
    family: str | None = None
    labels: tuple[str, ...] = ()
    confidence: int | None = None
    tlp: str | None = None
    pap: str | None = None


class Entry(NamedTuple):
    """A line, a row or a MISP attribute. Its hashes are of one file, if no two are of one kind."""

    number: int
    texts: Sequence[str]
    """One value each, unless the file is wrong. A leading dot says that a name's subdomains are meant too."""
    details: Details = Details()
    stated: str = ""
    """`url` or `domain`, where the file says that it is one; `hosts` for an address followed by its names."""
    stance: Stance = ""
    """What a filter's rule does with the value."""


class Block(NamedTuple):
    """Many entries, field by field, which is several times quicker than one by one."""

    numbers: Sequence[int]
    texts: Sequence[Sequence[str]]
    details: pa.Table
    stated: Sequence[str]
    stances: Sequence[Stance]


def in_blocks(entries: Iterator[Entry]) -> Iterator[Block]:
    while some := list(islice(entries, BLOCK_ROWS)):
        numbers, texts, details, stated, stances = zip(*some, strict=True)
        places = {one: place for place, one in enumerate(set(details))}
        distinct = pa.Table.from_pylist([one._asdict() for one in places], DETAILS)
        yield Block(numbers, texts, distinct.take(list(map(places.__getitem__, details))), stated, stances)


class Reject(NamedTuple):
    place: str
    reason: str
    """It starts with `invalid:` for broken input, and `untracked:` for valid input."""
    original: str


@dataclass
class Account:
    """What was asked of a reading, where it is, and what it has to tell."""

    columns: Sequence[str] = ()
    prose: bool = True
    name: str = ""
    """Of the file, member or sheet that is being read."""
    form: str = ""
    """What that turned out to be, as in `a table`."""
    unit: str = "line"
    other_hashes: str = ""
    """Its first comment, if that says that its hashes are those of certificates or the like."""
    title: str = ""
    """What a warning list calls itself."""
    found_columns: set[str] = field(default_factory=set)
    events: set[str] = field(default_factory=set)
    """The UUIDs of the MISP events that were read."""
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Why a part gave nothing, though it was not empty. If no part gives anything, the file is refused with these."""
    rejects: list[Reject] = field(default_factory=list)
    rejected: int = 0

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def reject(self, number: int, reason: str, original: str) -> None:
        self.rejected += 1
        if len(self.rejects) < MAX_REJECTS:
            self.rejects.append(Reject(self.place(number), reason, original[:2000]))
