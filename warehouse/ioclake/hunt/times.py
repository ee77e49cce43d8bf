"""A record's time: the likeliest of the things in it that may be one."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from ioclake.files.dates import CLEAR_ORDERS, CLOCK, DAY_FIRST, MONTH_FIRST, ZONE, days_meant, moment_on
from ioclake.hunt.fields import Field, plain_name

_ORDERS = (*CLEAR_ORDERS, *DAY_FIRST, *MONTH_FIRST, "%y %m %d")

# The first wins. Each is a name's last part, as `plain_name` gives it.
_NAMES = [
    *("utctime", "ts", "timestamp", "datetime", "eventtime", "timegenerated", "time", "date", "systemtime"),
    *("timecreated", "rt", "devtime", "start", "starttime", "creationtime"),
]
_OTHER_NAMES = re.compile(r"time|stamp|date$|utc$|(?:created|occurred|logged|received)(?:at)?$|\b(?:when|published)$")
_NOT_THE_EVENTS = re.compile(r"expir|valid|modif|compil|boot|previous|update|install|firstseen|lastseen|file")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = (
    rf"(?<![\w./])(?P<day>\d{{1,4}}(?P<mark>[-/.])\d\d?(?P=mark)(?:\d{{4}}|\d\d?)|20\d\d:\d\d:\d\d"
    rf"|\d{{1,4}}[-/ ]{_MONTH}[-/ ,]+(?:\d{{4}}|\d\d?)"
    rf"|{_MONTH} +\d\d?,? +\d{{4}}|(?P<yearless>{_MONTH} +\d\d?|\d\d/\d\d))"
)
_LATE_YEAR = r"(?(yearless)(?:(?: [A-Z]{3,4})? (?P<year>20\d\d)\b)?)"
_STAMP = re.compile(rf"{_DAY}(?:T|[-,:@_ ]{{1,3}}| at ){CLOCK}{_LATE_YEAR}", re.IGNORECASE)
_DATE = re.compile(_DAY, re.IGNORECASE)
_COMPACT = re.compile(r"\A(20\d\d)(\d\d)(\d\d)[T _-]?(\d\d):?(\d\d):?(\d\d)")
_EPOCH = re.compile(r"(?:/Date\()?([12]\d{9})(?:[.,](\d+)|((?:\d{3}){0,3}))(?:[-+\d]*\)/)?")
# `13 Dec 20 08:31:07` is a count or a length and then a syslog header, unless a weekday shows that 13 is the day.
_NUMBER_BEFORE_HEADER = re.compile(
    rf"(?<![\w-])(?<![a-z]{{3}}, )(?!20\d\d )\d+(?= +{_MONTH} +\d\d? \d\d?:\d\d)", re.IGNORECASE
)
_EPOCH_IN_LINE = re.compile(r"(?:^\s*\[?|audit\(| (?=\d{10}\.\d{3,9} ))(1\d{9}(?:\.\d+|\d{3})?)(?![\w.])")


class Stamp(NamedTuple):
    written: str
    day: str
    """Its parts, with a space between them."""
    clock: re.Match[str] | None = None
    zone: str | None = None


def find_time(fields: Sequence[Field]) -> str | None:
    """As ISO 8601, or as it is written if it has no year or several readings."""
    return next(filter(None, map(_as_text, _candidates(fields))), None)


def _as_text(stamp: Stamp) -> str | None:
    days = days_meant(stamp.day, _ORDERS)
    # With no year, it is a time if it would be one in a leap year.
    if not (possible := days or days_meant(f"2000 {stamp.day}", ("%Y %b %d", "%Y %m %d", "%Y %d %m"))):
        return None
    moment = moment_on(min(possible), stamp.clock, stamp.zone) if stamp.clock else None
    if stamp.clock and not moment:
        return None
    if len(days) != 1:
        return stamp.written
    return (moment.replace(tzinfo=UTC if stamp.zone else None) if moment else min(days)).isoformat()


def _candidates(fields: Sequence[Field]) -> Iterator[Stamp]:
    ranked = sorted(((rank, field) for field in fields if (rank := _rank(field[0])) is not None), key=lambda f: f[0])
    day = next((text for _, (_, text) in ranked if _DATE.fullmatch(text)), None)
    zone = next((text for name, text in fields if plain_name(name).endswith(("tz", "timezone"))), "")
    zone = zone if re.fullmatch(ZONE, zone) else ""
    named = []
    for rank, (name, text) in ranked:
        stamp = _of_field(f"{day} {text}" if day and re.match(r"\d\d?:\d\d", text) else text)
        if stamp and not stamp.zone:
            stamp = stamp._replace(zone="Z" if re.search("utc|gmt", plain_name(name)) else zone or None)
        named += [(rank, stamp)] if stamp else []
    yield from (stamp for rank, stamp in named if rank < len(_NAMES))
    in_line = list(_in_line(" ".join(text for name, text in fields if not name)[:2000]))
    others = [*in_line, *(stamp for _, stamp in named)]
    if in_line and not _has_year(in_line[0]):
        # A syslog header has no year. Another time has one, but may be that of something else.
        yield from (stamp for stamp in others if _has_year(stamp) and _agree(stamp, in_line[0]))
        yield in_line[0]
    yield from others
    for name, text in fields:
        if name and not _NOT_THE_EVENTS.search(plain_name(name)) and (found := _STAMP.match(text)):
            yield _stamp(found)
    if day:
        yield Stamp(day, _parts(day))


@lru_cache(4096)
def _rank(name: str) -> int | None:
    parts = plain_name(name).split(".")
    if _NOT_THE_EVENTS.search("".join(parts[-2:]).replace("fileinfo", "")):
        return None
    if parts[-1] in _NAMES:
        return _NAMES.index(parts[-1])
    return len(_NAMES) if _OTHER_NAMES.search(".".join(parts[-2:])) else None


def _of_field(text: str) -> Stamp | None:
    if epoch := _EPOCH.fullmatch(f"{Decimal(text):f}" if re.fullmatch(r"1\.\d+[eE]\+?\d\d?", text) else text):
        text = f"{datetime.fromtimestamp(int(epoch[1]), UTC):%Y-%m-%d %H:%M:%S}.{epoch[2] or epoch[3] or 0}Z"
    found = _STAMP.search(_COMPACT.sub(r"\1-\2-\3 \4:\5:\6", text[:100]))
    # Only the name of a weekday may stand before it.
    return _stamp(found) if found and found.start() <= len("Wednesday, ") else None


def _in_line(line: str) -> Iterator[Stamp]:
    if (epoch := _EPOCH_IN_LINE.search(line)) and (stamp := _of_field(epoch[1])):
        yield stamp
    line = _NUMBER_BEFORE_HEADER.sub("|", line)
    for found in _STAMP.finditer(line):
        # Not one in a URL or under a name of its own.
        if not line.endswith(("=", '="', "='", "?"), 0, found.start()):
            yield _stamp(found)


def _has_year(stamp: Stamp) -> bool:
    return stamp.day.count(" ") > 1


def _agree(stamp: Stamp, header: Stamp) -> bool:
    """Whether both are in the same minute of the hour, and within a day: their zones may differ."""
    if not (stamp.clock and header.clock and stamp.clock["minute"] == header.clock["minute"]):
        return False
    *_, day = header.day.split()
    apart = {abs(int(part) - int(day)) for part in stamp.day.split() if part.isdigit() and len(part) <= 2}
    return not apart.isdisjoint((0, 1) if 1 < int(day) < 28 else (0, 1, 27, 28, 29, 30))


def _stamp(found: re.Match[str]) -> Stamp:
    return Stamp(found[0], _parts(f"{found['day']} {found['year'] or ''}"), found, found["zone"])


def _parts(day: str) -> str:
    return " ".join(part if part.isdigit() else part[:3] for part in re.findall(r"\w+", day))
