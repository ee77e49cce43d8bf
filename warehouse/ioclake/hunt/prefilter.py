"""Which records are worth parsing. Python takes a hundred times as long over a record as DuckDB takes to prefilter it.

No hit is lost, because every hit needs a listed host or hash, and a record shows one in only three ways:

1. as a token: a run of letters, digits, `.`, `_` and `-`, in any case. prefilter.sql looks up every token, and
   the domains that it is under.
2. as such a token once it is unwrapped, or its percent or backslash escapes are undone. Those texts are tokenised too.
3. in a spelling that `_ODD` describes. Those records are parsed whatever their tokens, as are malformed ones.

A property test compares a hunt through the prefilter with one that parses every record.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc

from ioclake.hunt.files import CONTROL
from ioclake.hunt.reading import Batch
from ioclake.observables.canonical import unescape
from ioclake.observables.unwrap import HIDDEN_WORDS, unwrap

SCHEMA = pa.schema(
    {"batch": pa.int32(), "line": pa.int64(), "record": pa.binary(), "tokens": pa.string(), "odd": pa.bool_()}
)

_FOLD = bytes(ord(c.lower()) if re.fullmatch(r"[\w.-]", c, re.ASCII) else 32 for c in map(chr, range(256)))
_START, _END = r"(?:^|[^\w.-])", r"(?:$|[^\w.-])"
_ODD = "|".join(
    [
        CONTROL.decode() + r"|[\r\x1b\x80-\xff]|\\(?:u[0-9a-f]{2}|x)[0-9a-f]{2}",  # international names, and damage
        r"[\[({](?:\.|dot)[\])}]|\[(?:://|[:/@])\]",  # defanging
        r"::|(?:[0-9a-f]{1,4}:){6}",  # IPv6
        rf"{_START}[._-]+[a-z0-9][\w-]*\.[\w.-]|[a-z0-9][_-]*\.[\w.-]*[._-]{_END}|[\w-]\.\.",  # marks around a name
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
_THREADS = 2


def prepared(batches: Iterable[tuple[int, Batch]]) -> Iterator[pa.RecordBatch]:
    """Numbered batches as prefilter.sql takes them. Threads work a few ahead of DuckDB."""
    ahead: deque[Future[list[pa.RecordBatch]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for number, batch in batches:
            ahead.append(pool.submit(_prepare, number, batch))
            if len(ahead) > 2 * _THREADS:
                yield from ahead.popleft().result()
        for future in ahead:
            yield from future.result()


def _prepare(number: int, batch: Batch) -> list[pa.RecordBatch]:
    """One pass over all records. The few that it flags get a closer look, and a second row."""
    rows = [_rows(number, batch, batch.records, batch.layout.suspects(batch.records))]
    flagged = pc.match_substring_regex(batch.records, f"{_ESCAPED}|{HIDDEN_WORDS}|(?i:{_ODD})")
    if flagged.true_count:
        few = batch.filter(flagged)
        texts = pa.array(map(_spell_out, few.records.to_pylist()), pa.binary(), size=len(few.records))
        # Unwrapping would be wasted on a record that is parsed anyway.
        odd = pc.match_substring_regex(texts, _ODD, ignore_case=True)
        wrapped = pc.and_not(pc.match_substring_regex(texts, HIDDEN_WORDS), odd)
        if wrapped.true_count:
            plain = pa.array([_unwrapped(text) for text in texts.filter(wrapped).to_pylist()], pa.binary())
            texts = pc.replace_with_mask(texts, wrapped, plain)
            odd = pc.replace_with_mask(odd, wrapped, pc.match_substring_regex(plain, _ODD, ignore_case=True))
        rows.append(_rows(number, few, texts, odd))
    return rows


def _rows(number: int, batch: Batch, texts: pa.BinaryArray, odd: pa.BooleanArray) -> pa.RecordBatch:
    _, offsets, data = texts.buffers()
    folded = pa.py_buffer(data.to_pybytes().translate(_FOLD))
    tokens = pa.Array.from_buffers(pa.string(), len(texts), [None, offsets, folded], offset=texts.offset)
    numbers = pa.repeat(pa.scalar(number, pa.int32()), len(texts))
    return pa.record_batch([numbers, batch.numbers, batch.records, tokens, odd], schema=SCHEMA)


def _spell_out(text: bytes) -> bytes:
    if b"\\" not in text:
        return text + b" " + unescape(text)
    spellings = [text, _BREAK.sub(lambda found: b" " if found[1] else found[0], text)]
    return b" ".join(dict.fromkeys([*spellings, *map(unescape, spellings)]))


def _unwrapped(text: bytes) -> bytes:
    return text + b" " + _spell_out(unwrap(text.decode()).encode(errors="backslashreplace"))
