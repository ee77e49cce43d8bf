"""Which records are worth parsing. Parsing a record takes a hundred times as long as the prefilter does.

No hit is lost, because every hit needs a listed host, hash or range, and a record shows one in only three ways:

1. as a token, in any case, which is looked up among the landmarks (tokens.py, landmarks.sql).
2. as such a token once it is unwrapped, or its percent or backslash escapes are undone. Those texts are tokenised too.
3. in a spelling that `_ODD` describes. Those records are parsed whatever their tokens, as are malformed ones.

A property test compares a hunt through the prefilter with one that parses every record.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ioclake.files.streams import CONTROL
from ioclake.hunt.reading import Batch
from ioclake.hunt.tokens import KeySet, folding, tokenise
from ioclake.observables.canonical import unescape
from ioclake.observables.unwrap import HIDDEN_WORDS, unwrap

SCHEMA = pa.schema(
    {"batch": pa.int32(), "line": pa.int64(), "piece": pa.int32(), "record": pa.binary(), "words": pa.string()}
    | {"keys": pa.list_(pa.uint64()), "odd": pa.bool_(), "long": pa.bool_()}
)

T = TypeVar("T")

_WORDS = folding("[a-zA-Z0-9]")
_START, _END = r"(?:^|[^\w.-])", r"(?:$|[^\w.-])"
_ODD = "|".join(
    [
        CONTROL.decode() + r"|[\r\x1b\x80-\xff]|\\(?:u[0-9a-f]{2}|x)[0-9a-f]{2}",  # international names, and damage
        r"[\[({](?:\.|dot)[\])}]|\[(?:://|[:/@])\]",  # defanging
        r"::|(?:[0-9a-f]{1,4}:){6}",  # IPv6
        rf"{_START}[._-]+[a-z0-9][\w-]*\.[\w.-]|[a-z0-9][_-]*\.[\w.-]*[._-]{_END}",  # marks around a name
        r"[\w-]\.\.|\.\.\w",
        rf"(?:[/\\]{{2}}|@)(?:\.|[\w-]+\.{_END})",  # or around a name of one label
        rf"{_START}[._-]+\d{{8}}|\d{{8}}\.+{_END}",  # or around an address that is one number
        rf"(?:tps?:[/\\]*|/\\*/|@)(?:0x|(?:\d+\.){{0,2}}\d+{_END})",  # a URL's numeric host, in a short form
        rf"{_START}(?:0x[0-9a-f]+\.|(?:0x[0-9a-f]{{7,8}}|0[0-7]{{9,11}}){_END})|\.0x",  # hexadecimal and octal
        rf"{_START}(?:0\d+\.\d+\.\d+\.|\d+\.0\d+\.\d+\.|\d+\.\d+\.0\d+\.|\d+\.\d+\.\d+\.0)\d",  # padded with zeros
        rf"{_START}(?:\d+\.){{4}}\d",  # an address, a dot and a port
        r'(?:[a-z0-9]{2}:(?:\\*/){2}|(?:ur[il]|host|path|link)\w*"\s*:\s*")[^"]*\\[nrt]',  # a break inside a URL
    ]
)
_ESCAPED = r"%[0-9a-fA-F]{2}|\\[bfnrt]"
_BREAK = re.compile(rb"\\++([bfnrt]?)")
# Not a bare space, which some wrappings reach across.
_APART = b" | "
_THREADS = 2


class Spelled(NamedTuple):
    """Records, the texts to tokenise for them, and which are to be parsed whatever their tokens."""

    batch: Batch
    texts: pa.BinaryArray
    odd: pa.BooleanArray


def in_threads(work: Callable[[int, Batch], list[T]], batches: Iterable[tuple[int, Batch]]) -> Iterator[T]:
    """The results for numbered batches, in order. The threads work only a few batches ahead."""
    ahead: deque[Future[list[T]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for number, batch in batches:
            ahead.append(pool.submit(work, number, batch))
            if len(ahead) > 2 * _THREADS:
                yield from ahead.popleft().result()
        for future in ahead:
            yield from future.result()


def sift(landmarks: KeySet, shortest: int, octets: Sequence[int], number: int, whole: Batch) -> list[pa.RecordBatch]:
    """The records that are odd, or hold a landmark or what may be a hash, as prefilter.sql takes them."""
    sifted = []
    for batch, texts, odd in spelled(whole):
        found, long = tokenise(texts, shortest, octets, landmarks)
        rows = np.unique(np.concatenate([found.rows, long, pc.indices_nonzero(odd).to_numpy().astype(np.int64)]))
        if len(rows):
            order = np.argsort(found.rows, kind="stable")
            offsets = np.append(np.searchsorted(found.rows[order], rows), len(order)).astype(np.int32)
            pieces = np.zeros(len(rows), np.int32) if batch.offsets is None else batch.offsets.take(rows)
            columns = [np.full(len(rows), number, np.int32), batch.numbers.take(rows), pieces, batch.records.take(rows)]
            columns += [_words(texts.take(rows)), pa.ListArray.from_arrays(offsets, found.keys[order])]
            sifted.append(pa.record_batch([*columns, odd.take(rows), np.isin(rows, long)], schema=SCHEMA))
    return sifted


def spelled(batch: Batch) -> Iterator[Spelled]:
    """One pass over all records. The few that it flags get a closer look, and come a second time."""
    yield Spelled(batch, batch.records, batch.layout.suspects(batch.records))
    flagged = pc.match_substring_regex(batch.records, f"{_ESCAPED}|{HIDDEN_WORDS}|(?i:{_ODD})")
    if not flagged.true_count:
        return
    few = batch.filter(flagged)
    texts = pa.array([_spell_out(text) for text in few.records.to_pylist()], pa.binary())
    odd = still = pc.match_substring_regex(texts, f"{HIDDEN_WORDS}|(?i:{_ODD})")
    if still.true_count:
        odd = pc.match_substring_regex(texts, _ODD, ignore_case=True)
        # Unwrapping would be wasted on a record that is parsed anyway.
        if (wrapped := pc.and_not(still, odd)).true_count:
            plain = pa.array([_unwrapped(text) for text in texts.filter(wrapped).to_pylist()], pa.binary())
            texts = pc.replace_with_mask(texts, wrapped, plain)
            odd = pc.replace_with_mask(odd, wrapped, pc.match_substring_regex(plain, _ODD, ignore_case=True))
    yield Spelled(few, texts, odd)


def _words(texts: pa.BinaryArray) -> pa.StringArray:
    _, offsets, data = texts.buffers()
    folded = pa.py_buffer(data.to_pybytes().translate(_WORDS))
    return pa.Array.from_buffers(pa.string(), len(texts), [None, offsets, folded], offset=texts.offset)


def _spell_out(text: bytes) -> bytes:
    if b"\\" not in text:
        return text + _APART + unescape(text)
    spellings = [text, _BREAK.sub(lambda found: b" " if found[1] else found[0], text)]
    return _APART.join(dict.fromkeys([*spellings, *map(unescape, spellings)]))


def _unwrapped(text: bytes) -> bytes:
    return text + _APART + _spell_out(unwrap(text.decode()).encode(errors="backslashreplace"))
