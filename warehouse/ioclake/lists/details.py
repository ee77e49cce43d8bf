"""What a file says about its values: times, tags, confidence and markings."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache

from ioclake.catalog.indicators.tlp import LEVELS
from ioclake.files.dates import CLEAR_ORDERS, CLOCK, DAY_FIRST, MONTH_FIRST, days_meant, moment_on
from ioclake.lists.cells import EMPTY

_MARKING = r"\b{}[\s:_=-]{{0,3}}\"?(white|clear|green|amber(?:[\s+_-]{{1,3}}strict)?|red)(?![a-z])"
_MARKINGS = {name: re.compile(_MARKING.format(name), re.IGNORECASE) for name in ("tlp", "pap")}
_DATE_PART = re.compile(r"\d+|(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
_CLOCK = re.compile(rf"[T ,]+{CLOCK}$", re.IGNORECASE)
_DAY_OR_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(?:\d\d){1,2}\b")


def marking(text: str, protocol: str = "tlp") -> str | None:
    """The strictest level that the text names, as in `TLP:AMBER`."""
    written = (level.lower() for level in _MARKINGS[protocol].findall(text))
    return strictest("amber+strict" if "strict" in one else one.replace("white", "clear") for one in written)


def strictest(levels: Iterable[str | None]) -> str | None:
    return max(filter(None, levels), key=LEVELS.index, default=None)


@lru_cache(4096)
def level(cell: str, protocol: str) -> str | None:
    """The level in a column of markings. One that cannot be understood counts as red."""
    return None if cell.lower() in EMPTY else marking(f"{protocol}:{cell}", protocol) or "red"


@lru_cache(4096)
def tags(cell: str) -> tuple[tuple[str, ...], str | None, str | None]:
    """The labels in a cell, and the TLP and PAP levels among them."""
    pieces = (piece.strip(" #'\"[]") for piece in re.split(r"[,;|\n]|\s(?=#)", cell))
    labels = (one for one in pieces if one.lower() not in EMPTY and not (marking(one) or marking(one, "pap")))
    return tuple(dict.fromkeys(labels)), marking(cell), marking(cell, "pap")


@lru_cache(256)
def confidence(cell: str) -> int | None:
    """Out of 100. The words have the values that STIX gives them."""
    if number := re.fullmatch(r"(\d{1,3}(?:[.,]\d+)?(?:[eE]\+?0?\d)?) ?%?", cell):
        amount = float(number[1].replace(",", "."))
        return round(amount * 100) if 0 < amount < 1 else round(amount) if amount <= 100 else None
    return {"low": 15, "medium": 50, "med": 50, "moderate": 50, "high": 85}.get(cell.lower())


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """Whether a column writes 02/01/2024 for the second of January. None if nothing in it tells."""
    dates = [found for cell in cells if (found := _DAY_OR_MONTH.match(cell))]
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in dates)
    month_first = any(int(found[3]) > 12 for found in dates)
    return day_first if day_first != month_first else None


def moment(cell: str, day_first: bool | None = None) -> datetime | None:
    """A time with no zone is in UTC. None if the cell is no time, or could be either of two."""
    try:
        if cell.isdigit() and len(cell) in (10, 13, 16):
            found = datetime.fromtimestamp(int(cell[:10]), UTC)
        else:
            found = datetime.fromisoformat(cell)
    except ValueError:
        return _written_out(cell[:60], day_first)
    if not 1971 <= found.year < 9999:  # programs write these for `never`
        return None
    return found if found.tzinfo else found.replace(tzinfo=UTC)


@lru_cache(4096)
def _written_out(cell: str, day_first: bool | None) -> datetime | None:
    if re.fullmatch(r"[34]\d{4}(?:\.\d+)?", cell):  # a spreadsheet's count of days
        return datetime(1899, 12, 30, tzinfo=UTC) + timedelta(seconds=round(float(cell) * 86400))
    if re.fullmatch(r"1\d{9}\.\d+", cell):
        return moment(cell[:10])
    clock = _CLOCK.search(cell := " ".join(cell.removesuffix(" UTC").replace("(UTC)", "").split()))
    parts = " ".join(_DATE_PART.findall(cell[: clock.start() if clock else None]))
    either = [DAY_FIRST, MONTH_FIRST] if day_first is None else [DAY_FIRST if day_first else MONTH_FIRST]
    days = frozenset.intersection(*(days_meant(parts, (*CLEAR_ORDERS, "%b %d %y", *order)) for order in either))
    if len(days) != 1:
        return None
    return moment_on(min(days), clock, clock["zone"]) if clock else datetime.combine(min(days), time(), UTC)
