"""A 64-bit key for each token of many records at once. A token is a run of letters, digits, `.`, `_` and `-`.

NumPy, because making a string of each token, in DuckDB or Arrow, takes as long as all the rest of a hunt.
Two tokens may share a key, which costs only a record parsed in vain.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Places = NDArray[np.int64]
Keys = NDArray[np.uint64]

HASH_DIGITS = 32
"""The shortest hash has this many."""

_SPACE, _DOT, _NINE = b" .9"
_CHUNK_BYTES = 1 << 18  # so that the work stays in the processor's cache
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)
_LETTER_BITS = np.uint64(0x4040404040404040)
_BITS = np.bitwise_or.reduce(np.uint64(1) << np.random.default_rng(0).integers(64, size=(4, 4096), dtype=np.uint64))
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def folding(kept: str) -> bytes:
    """A table for `bytes.translate`: these characters in lower case, and a space for any other."""
    return bytes(ord(c.lower()) if re.fullmatch(kept, c, re.ASCII) else _SPACE for c in map(chr, range(256)))


# With the hyphen moved among the letters, one comparison finds the spaces and the dots.
_FOLD = folding(r"[\w.-]").replace(b"-", b"~")
_FOLD_HEX = folding("[0-9a-fA-F]")


class Tokens(NamedTuple):
    rows: Places
    keys: Keys


class KeySet:
    """A Bloom filter: it holds these keys, and seems to hold about one other in a thousand."""

    def __init__(self, keys: Keys) -> None:
        self._words = np.zeros(1 << max(len(keys).bit_length() - 1, 10), np.uint64)
        np.bitwise_or.at(self._words, *self._places(keys))

    def find(self, keys: Keys) -> Places:
        """The places of those that it holds."""
        words, bits = self._places(keys)
        return np.flatnonzero(self._words.take(words) & bits == bits)

    def _places(self, keys: Keys) -> tuple[Places, Keys]:
        """A key's bits are all in one word, so that testing it is one visit to memory."""
        signed = keys.view(np.int64)
        return (signed >> 36) & (len(self._words) - 1), _BITS.take((signed >> 22) & (len(_BITS) - 1))


def keys_of(tokens: pa.Array) -> Keys:
    """The key of each text, taken as one token."""
    parts = [_keys(data, offsets[:-1] + 1, offsets[1:]) for _, data, offsets in _chunks(tokens, _FOLD)]
    return np.concatenate([np.empty(0, np.uint64), *parts])


def tokenise(
    texts: pa.Array, shortest: int, octets: Sequence[int], wanted: KeySet | None = None
) -> tuple[Tokens, Places]:
    """The tokens that have a dot or at least `shortest` bytes; and the rows with a word long enough to be a hash.

    `a.b.example` also gives `.b.example`, the token of all names under that domain. `192.0.2.7` also gives its first
    so many `octets`, as in `192.0.`. With nothing `wanted`, every token comes but short numbers and fractions, which
    fill a log and are never sought.
    """
    rows, keys, long = [], [], []
    for first, data, offsets in _chunks(texts, _FOLD):
        marks = np.flatnonzero(data[:-7] <= _DOT)
        is_dot = data.take(marks) == _DOT
        lengths = np.diff(marks)
        # Each token is told by the places, among the marks, of the spaces before and after it.
        before, after = np.flatnonzero(is_dot[1:] > is_dot[:-1]), np.flatnonzero(is_dot[1:] < is_dot[:-1]) + 1
        words = np.flatnonzero(lengths > min(shortest, HASH_DIGITS))
        long.append(first + np.searchsorted(offsets, marks[words[lengths[words] > HASH_DIGITS]], "right") - 1)
        words = words[~(is_dot[words] | is_dot[words + 1])]
        ends_in_letter = data.take(marks[after] - 1) > _NINE
        names = np.flatnonzero((after - before > 2) & ends_in_letter)
        counts = (after - before - 2)[names]
        inner = np.repeat(before[names] + 1 - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        addresses = before[(after - before == 4) & ~ends_in_letter] if octets else before[:0]
        starts = np.concatenate(
            [marks[before] + 1, marks[words] + 1, marks[inner], *[marks[addresses] + 1] * len(octets)]
        )
        networks = (marks[addresses + count] + 1 for count in octets)
        ends = np.concatenate([marks[after], marks[words + 1], np.repeat(marks[after[names]], counts), *networks])
        found = _keys(data, starts, ends)
        if wanted:
            kept = wanted.find(found)
        else:
            most = np.concatenate([np.where(after - before == 2, 16, 0), np.full(len(words), 7)])
            most = np.pad(most, (0, len(starts) - len(most)))
            head, tail = (_eight(data, at) for at in (starts, np.maximum(ends - 8, starts)))
            kept = np.flatnonzero((ends - starts > most) | ((head | tail) & _masks(ends - starts) & _LETTER_BITS > 0))
        rows.append(first + np.searchsorted(offsets, starts[kept], "right") - 1)
        keys.append(found[kept])
    return Tokens(np.concatenate(rows), np.concatenate(keys)), np.unique(np.concatenate(long))


def hexadecimal(texts: pa.Array) -> Tokens:
    """The runs of hexadecimal digits that may be hashes."""
    rows, keys = [np.empty(0, np.int64)], [np.empty(0, np.uint64)]
    for first, data, offsets in _chunks(texts, _FOLD_HEX):
        spaces = np.flatnonzero(data[:-7] == _SPACE)
        runs = np.flatnonzero(np.diff(spaces) > HASH_DIGITS)
        rows.append(first + np.searchsorted(offsets, spaces[runs], "right") - 1)
        keys.append(_keys(data, spaces[runs] + 1, spaces[runs + 1]))
    return Tokens(np.concatenate(rows), np.concatenate(keys))


def _chunks(texts: pa.Array, table: bytes) -> Iterator[tuple[int, NDArray[np.uint8], Places]]:
    """Some rows at a time: the first one's number, their folded bytes, and the space before and after each."""
    if not len(texts):
        return
    spaced = pc.binary_join_element_wise(b"", texts.cast(pa.binary()), b" ")
    offsets = np.frombuffer(spaced.buffers()[1], np.int32, len(spaced) + 1).astype(np.int64)
    cuts = np.searchsorted(offsets, range(0, offsets[-1], _CHUNK_BYTES))
    content = memoryview(spaced.buffers()[2])
    for first, last in pairwise(np.unique([*cuts, len(spaced)]).tolist()):
        # Padded, so that eight bytes can be read from any place.
        data = b"".join([content[offsets[first] : offsets[last]], b" " * 8]).translate(table)
        yield first, np.frombuffer(data, np.uint8), offsets[first : last + 1] - offsets[first]


def _keys(data: NDArray[np.uint8], starts: Places, ends: Places) -> Keys:
    """From a token's length, its first 8 bytes and its last 16, so that a long one costs no more."""
    lengths = ends - starts
    keys, masks = lengths.view(np.uint64), _masks(lengths)
    for at in (starts, np.maximum(ends - 16, starts), np.maximum(ends - 8, starts)):
        keys *= _MIXER
        keys ^= _eight(data, at) & masks
        keys ^= keys >> np.uint64(32)
    return keys * _MIXER


def _masks(lengths: Places) -> Keys:
    """Which of eight bytes belong to a token of each length."""
    return _MASKS.take(lengths, mode="clip")


def _eight(data: NDArray[np.uint8], places: Places) -> Keys:
    """The eight bytes at each place, as a number."""
    overlapping: Keys = np.ndarray((len(data) - 7,), np.uint64, data, strides=(1,))
    return overlapping[places]
