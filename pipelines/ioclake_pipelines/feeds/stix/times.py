"""Timestamps as producers write them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

_TYPE = pa.timestamp("us", "UTC")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_FIRST = (datetime.min.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND
_LAST = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND
_LEAP_SECOND = re.compile(r"(?<=\d\d:\d\d:)60")
_PAST_MICROSECONDS = r"(\.\d{6})\d+"


def timestamps(texts: Sequence[str | None]) -> "pa.Array":
    """A column of UTC timestamps, NULL where the text is none."""
    column = _cast(pa.array(texts, pa.string()))
    if column is None:
        known = {text: microseconds(text) for text in set(texts) if text}
        column = pa.array(map(known.get, texts), _TYPE)  # type: ignore[arg-type]
    return column


def microseconds(text: str) -> int | None:
    """Since 1970. A time with no zone is in UTC, and one that an offset takes past the year 9999 stays in it."""
    try:
        moment = datetime.fromisoformat(_LEAP_SECOND.sub("59", text.strip().upper().replace(" UTC", "Z")))
    except ValueError:
        return None
    return min(max((moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND, _FIRST), _LAST)


def _cast(strings: "pa.Array") -> "pa.Array | None":
    """Arrow reads the usual forms many times faster, but all of a column or none of it."""
    if (pc.max(pc.binary_length(strings)).as_py() or 0) > len("2000-01-01T00:00:00.000000Z"):
        strings = pc.replace_substring_regex(strings, _PAST_MICROSECONDS, r"\1")
    try:
        column = strings.cast(_TYPE)
    except pa.ArrowInvalid:
        return None
    bounds = pc.min_max(column.cast(pa.int64())).as_py()
    return column if bounds["min"] is None or _FIRST <= bounds["min"] <= bounds["max"] <= _LAST else None
