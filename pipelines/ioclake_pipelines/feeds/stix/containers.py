"""The objects in JSON text of any size: bundles, envelopes and arrays, one inside another or one after another.

Most of the text goes to msgspec in long runs, cut where an object seems to start. A cut counts only if the run before
it decodes, so a wrong guess costs time and nothing else: that stretch is then read a value at a time.
"""

import re
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from ioclake_pipelines.feeds.stix import limits
from ioclake_pipelines.feeds.stix.cursor import Cursor, check_size
from ioclake_pipelines.feeds.stix.limits import PackageError
from ioclake_pipelines.feeds.stix.objects import Batch, Fields, decode_run

CHUNK = 1 << 20

_ENVELOPE_KEYS = {"objects", "more", "next"}
_FIRST_KEY = re.compile(r'\{\s{0,200}"[^"]{0,50}"')
_CUTS_TRIED = 100
_START = 100
_TYPES_WITHOUT_ID = {"indicator", "file", "url", "observed-data", "malware", "relationship", "identity", "report"}


class Document:
    """Iterate over it once, for batches of its objects in their order."""

    def __init__(self, pieces: Iterable[str], chunk: int = CHUNK) -> None:
        self.partial = False
        """An envelope said that it has more pages."""
        self._cursor = Cursor(pieces)
        self._chunk = chunk
        self._singles = Batch()
        self._singly_until = 0
        self._declared = False
        self._names = frozenset[str]()

    def __iter__(self) -> Iterator[Batch]:
        self._check_start()
        is_stix, first = False, None
        for batch in self._batches():
            is_stix = is_stix or any(map(_looks_like_stix, batch.fields))
            if first is None and (batch.texts or batch.rejects):
                first = bytes(batch.texts[0]).decode() if batch.texts else batch.rejects[0][2]
            yield batch
        if first is not None and not (is_stix or self._declared):
            raise PackageError(f"The JSON is not STIX: it has no bundle and no STIX object, but {first[:200]!r}.")

    def _check_start(self) -> None:
        cursor = self._cursor
        if not cursor.peek():
            raise PackageError("The package is empty: it holds no JSON.")
        if cursor.peek() not in "{[":
            cursor.fill(60)
            start = cursor.text[cursor.at : cursor.at + 60]
            what = "an HTML or XML page, not STIX JSON" if start[0] == "<" else "not STIX JSON"
            raise PackageError(f"The package is {what}: it starts with {start!r}.")

    def _batches(self) -> Iterator[Batch]:
        cursor = self._cursor
        while character := cursor.peek():
            if character not in "{[":
                raise cursor.broken("expecting an object or the end", cursor.at)
            yield from self._some(depth=0)
        yield self._singles

    def _some(self, depth: int) -> Iterator[Batch]:
        """Pass one value or more, up to the end of the last."""
        run = self._run(lines=depth == 0) if self._cursor.offset >= self._singly_until else None
        if run is None:
            yield from self._single(depth)
        if self._singles.characters >= (1 if run else self._chunk):
            yield self._singles
            self._singles = Batch()
        if run:
            yield run

    def _run(self, *, lines: bool) -> Batch | None:
        cursor = self._cursor
        cursor.fill(self._chunk // 2)
        stop = min(len(cursor.text), cursor.at + self._chunk)
        end = _last_cut(cursor.text, cursor.at, stop, "" if lines else ",")
        run = decode_run(cursor.text[cursor.at : end], self._names, lines=lines) if end else None
        if end and run:
            cursor.at, self._names = end, run.names or self._names
        elif end or not lines or cursor.offset > _START:
            # The exception is for a bundle at the start, whose objects should not wait for the next chunk.
            self._singly_until = cursor.offset + stop - cursor.at
        return run

    def _single(self, depth: int) -> Iterator[Batch]:
        cursor = self._cursor
        character = cursor.peek()
        if character == "[":
            yield from self._array(depth + 1)
        elif character != "{":
            value, text = cursor.value()
            self._singles.add(text, value)
        elif depth and (found := cursor.held_value()) and not _is_container(found[0], depth):
            self._singles.add(cursor.pass_to(found[1]), found[0])
        else:
            yield from self._object(depth)

    def _array(self, depth: int) -> Iterator[Batch]:
        if depth > limits.MAX_CONTAINER_DEPTH:
            raise PackageError(f"Bundles and arrays are nested past the limit of {limits.MAX_CONTAINER_DEPTH} levels.")
        cursor = self._cursor
        cursor.take("[")
        if cursor.peek() == "]":
            cursor.take("]")
            return
        while True:
            cursor.peek()
            yield from self._some(depth)
            if cursor.take(",]") == "]":
                return

    def _object(self, depth: int) -> Iterator[Batch]:
        """Go key by key through what may be a container, whose `type` may come after a million objects."""
        value, text, had_objects = yield from self._properties(depth)
        if not (had_objects or _is_container(value, depth)):
            self._singles.add(text, value)
        elif value.get("objects") is not None:
            raise PackageError("The bundle's `objects` is not an array.")
        elif value.get("error") or value.get("response_code") not in (None, 0, 200, "0", "200"):
            raise PackageError(f"The JSON is not STIX, but an error: {text[:200]!r}.")
        elif value.get("type") in ("bundle", None):
            self._declared = self._declared or value.get("type") == "bundle"
            self.partial = value.get("more") is True
        else:
            self._singles.add(text, value)

    def _properties(self, depth: int) -> Generator[Batch, None, tuple[dict[str, Any], str, bool]]:
        """Yield what is in an `objects` array. Return the rest of the object, its text, and whether it had one."""
        cursor = self._cursor
        value: dict[str, Any] = {}
        texts: list[str] = []
        size, had_objects = 0, False
        cursor.take("{")
        more = cursor.peek() != "}" or not cursor.take("}")
        while more:
            if cursor.peek() != '"':
                raise cursor.broken("expecting a property name in double quotes", cursor.at)
            key, key_text = cursor.value()
            cursor.take(":")
            if key == "objects" and cursor.peek() == "[":
                had_objects = True
                yield from self._array(depth + 1)
            else:
                value[key], text = cursor.value()
                texts.append(f"{key_text}:{text}")
                size += len(texts[-1])
                check_size(size)
            more = cursor.take(",}") == ","
        return value, "{" + ",".join(texts) + "}", had_objects


def _is_container(value: dict[str, Any], depth: int) -> bool:
    # TAXII leaves `objects` out of an empty envelope, which may then be `{}`.
    empty_envelope = depth == 0 and value.keys() <= _ENVELOPE_KEYS
    return empty_envelope or isinstance(value.get("objects"), list) or value.get("type") == "bundle"


def _looks_like_stix(fields: Fields) -> bool:
    return fields.type in _TYPES_WITHOUT_ID or "--" in (fields.id or "") or fields.pattern is not None


def _last_cut(text: str, start: int, stop: int, separator: str) -> int | None:
    """The end of the last object that is followed by one that opens as the first does."""
    opening = _FIRST_KEY.match(text, start)
    # An inner object seldom has the outer ones' first key. Where keys come in any order, any brace will have to do.
    for needle in (opening[0], "{") if opening else ():
        at = stop
        for _ in range(_CUTS_TRIED):
            at = text.rfind(needle, start + 1, at)
            if at < 0:
                break
            before = text[max(start, at - 200) : at]
            body = before.rstrip().removesuffix(separator).rstrip()
            if body.endswith("}") and before[len(body) :].strip() == separator:
                return at - len(before) + len(body)
    return None
