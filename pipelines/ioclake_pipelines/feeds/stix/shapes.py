"""The fast way to read many patterns.

A feed writes its patterns in a few shapes, which differ only in their strings and numbers. Each shape is parsed once,
and its values are then checked a column at a time. A pattern that is in any way irregular is left to `read_pattern`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

from ioclake.observables.canonical import PLAIN_URL
from ioclake.observables.kinds import HASH_LENGTHS, InvalidValue, normalise
from ioclake_pipelines.feeds.stix.patterns import Listing, Term, best_hash, terms_of
from ioclake_pipelines.feeds.stix.syntax import PatternError, parse

_LONGEST = 4000
_COMPARED_NUMBER = re.compile(r"(?<=[=<>])( ?)[1-9][0-9]*+")
_BEFORE_VALUE = ("=", "<", ">", "(", ",", "LIKE", "MATCHES", "ISSUBSET")

Parts = list[Any]
"""A pattern split at its quotes, so that its strings have the odd positions; then its owner."""


class Listings:
    """Listings as columns, in no set order."""

    def __init__(self) -> None:
        self.owners: list[int] = []
        self.columns: list[list[Any]] = [[] for _ in Listing._fields]

    def add(self, owner: int, listings: Iterable[Listing]) -> None:
        for listing in listings:
            self.owners.append(owner)
            for column, value in zip(self.columns, listing, strict=True):
                column.append(value)

    def add_regular(self, patterns: Iterable[tuple[int, str]]) -> list[int]:
        """Add what these owners' patterns list. Return the owners whose patterns were left alone."""
        left = []
        by_skeleton: dict[str, list[Parts]] = defaultdict(list)
        for owner, pattern in patterns:
            if "\\" in pattern or len(pattern) > _LONGEST:
                left.append(owner)
                continue
            parts: Parts = pattern.split("'")
            if len(parts) & 1:
                by_skeleton["'".join(parts[::2])].append(parts)
                parts.append(owner)
            else:
                left.append(owner)
        for terms, rows in _by_shape(by_skeleton):
            left += self._add_shape(terms, rows) if terms else [parts[-1] for parts in rows]
        return left

    def _add_shape(self, terms: Sequence[Term], rows: list[Parts]) -> list[int]:
        checked = [_check(term.kind, list(map(itemgetter(int(term.literal[1:-1])), rows))) for term in terms]
        values = [columns[1] for columns in checked]
        if any(None in column for column in values) or _may_repeat(terms, values):
            regular = [None not in row and len(set(row)) == len(row) for row in zip(*values, strict=True)]
            left = [parts[-1] for parts, keep in zip(rows, regular, strict=True) if not keep]
            if left:
                rows = [parts for parts, keep in zip(rows, regular, strict=True) if keep]
                return left + (self._add_shape(terms, rows) if rows else [])
        owners = list(map(itemgetter(-1), rows))
        one_file = {term.kind: column for term, column in zip(terms, values, strict=True) if term.of_one_file}
        best = best_hash(one_file)
        for term, columns in zip(terms, checked, strict=True):
            file_hashes = one_file[best] if best and term.of_one_file and term.kind != best else [None] * len(rows)
            self.owners += owners
            for column, more in zip(self.columns, (*columns, [term.conditional] * len(rows), file_hashes), strict=True):
                column += more
        return []


def _by_shape(by_skeleton: dict[str, list[Parts]]) -> Iterator[tuple[Sequence[Term], list[Parts]]]:
    merged: dict[str, list[Parts]] = defaultdict(list)
    for skeleton, rows in by_skeleton.items():
        merged[_COMPARED_NUMBER.sub(r"\g<1>1", skeleton)] += rows
    for skeleton, rows in merged.items():
        # Strings that are not values, such as 'SHA-256' and timestamps, are part of the shape.
        fixed = _fixed_positions(skeleton)
        by_fixed: dict[tuple[str, ...], list[Parts]] = defaultdict(list)
        columns = [list(map(itemgetter(position), rows)) for position in fixed]
        if all(column.count(column[0]) == len(rows) for column in columns):
            by_fixed[tuple(column[0] for column in columns)] = rows
        else:
            for strings, parts in zip(zip(*columns, strict=True), rows, strict=True):
                by_fixed[strings].append(parts)
        for strings, same in by_fixed.items():
            yield _terms(skeleton, strings), same


@lru_cache(maxsize=512)
def _fixed_positions(skeleton: str) -> list[int]:
    between = skeleton.split("'")[:-1]
    return [2 * number + 1 for number, text in enumerate(between) if not text.rstrip().endswith(_BEFORE_VALUE)]


@lru_cache(maxsize=512)
def _terms(skeleton: str, strings: tuple[str, ...]) -> Sequence[Term]:
    """The terms of a shape, each with its string's position for a literal. None at all for an irregular shape."""
    if "/" in skeleton:  # In a comment, a quote starts no string.
        return ()
    fixed = dict(zip(_fixed_positions(skeleton), strings, strict=True))
    *between, last = skeleton.split("'")
    template = "".join(f"{text}'{fixed.get(2 * n + 1, 2 * n + 1)}'" for n, text in enumerate(between)) + last
    try:
        terms = terms_of(parse(template))
    except PatternError:
        return ()
    return terms if all(term.literal.startswith("'") for term in terms) else ()


def _may_repeat(terms: Sequence[Term], values: list[Sequence[Any]]) -> bool:
    if len(terms) == 1 or all(term.of_one_file for term in terms):
        return False
    return len(set().union(*values)) < sum(map(len, values))


def _check(kind: str, texts: list[str]) -> list[Sequence[Any]]:
    """The columns of `normalise` on each text. An invalid one has None for its value."""
    if kind in HASH_LENGTHS and set(map(len, texts)) == {HASH_LENGTHS[kind]}:
        digits = "".join(texts)
        others = digits.encode().translate(None, b"0123456789abcdef") if digits.isascii() else b"?"
        if not others.strip(b"ABCDEF"):
            count = len(texts)
            values = list(map(str.lower, texts)) if others else texts
            return [[kind] * count, values, [None] * count, [None] * count, [False] * count]
    if kind == "url":
        rows = [
            (kind, text, plain[2], plain[1], False) if plain else _normalised(kind, text)
            for text, plain in zip(texts, map(PLAIN_URL.fullmatch, texts), strict=True)
        ]
    else:
        rows = [_normalised(kind, text) for text in texts]
    return list(zip(*rows, strict=True))


def _normalised(kind: str, text: str) -> tuple[Any, ...]:
    try:
        return normalise(kind, text)
    except InvalidValue:
        return (None,) * 5
