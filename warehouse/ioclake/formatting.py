"""Rows on their way out: a table for people, CSV and JSON for programs. Feed text stays text in each."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import TextIO

from ioclake.observables.kinds import defang
from ioclake.text import printable

Rows = Iterable[Sequence[object]]

# A longer value juts out of its column, so that it is neither cut nor widens every other row.
_MAX_PADDING = 72
_STAND_IN = "\ue000" * _MAX_PADDING  # unprintable, so in no cell
# What a terminal may turn into a link: a scheme, a leading www, or a dotted name with a path.
_LINK = re.compile(
    r"(?<![\w.+-])(?:[\w.+-]++://|www\.|[\w-]++(?:\.[\w-]++)++(?::\d++)?/(?!\d{1,2}(?!\S)))\S*+", re.IGNORECASE
)


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def write_rows(columns: Sequence[str], rows: Rows, format: Format, out: TextIO | None = None) -> None:
    """Write every row, whole, to `out` or standard output. CSV and JSON are written as the rows come."""
    writer = {Format.TABLE: _write_table, Format.CSV: _write_csv, Format.JSON: _write_json}[format]
    out = out or sys.stdout
    writer(columns, rows, out)
    out.flush()


def spreadsheet_safe(text: str) -> str:
    """Text that a spreadsheet does not take for a formula, even one that trims its cells."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def for_people(value: object) -> str:
    """A value as a table shows it: URLs defanged, and nothing that a terminal acts on."""
    return printable(_LINK.sub(lambda link: defang("url", link[0]), _text(value)))


def _write_table(columns: Sequence[str], rows: Rows, out: TextIO) -> None:
    from tabulate import tabulate

    values = [columns, *rows]
    numeric = [all(row[i] is None or _is_number(row[i]) for row in values[1:]) for i in range(len(columns))]
    cells = [[for_people(value) for value in row] for row in values]
    long = (cell for row in cells for cell in row if len(cell) > _MAX_PADDING)
    # The header goes in as a row, since tabulate pads real headers. That puts the rule above it.
    rule, header, *lines, _ = tabulate(
        [[_STAND_IN if len(cell) > _MAX_PADDING else cell for cell in row] for row in cells],
        colalign=["right" if right else "left" for right in numeric],
        disable_numparse=True,
        preserve_whitespace=True,
    ).split("\n")
    out.writelines(re.sub(_STAND_IN, lambda _: next(long), line).rstrip(" ") + "\n" for line in (header, rule, *lines))


def _write_csv(columns: Sequence[str], rows: Rows, out: TextIO) -> None:
    # CSV has no escapes of its own, so a terminal would act on what a value holds.
    shown = printable if out.isatty() else str
    writer = csv.writer(_LineFeeds(out))
    writer.writerow(shown(spreadsheet_safe(column)) for column in columns)
    for row in rows:
        writer.writerow(_text(value) if _is_number(value) else shown(spreadsheet_safe(_text(value))) for value in row)


class _LineFeeds:
    """Ends rows with LF. Given that as its line terminator, `csv` would leave a CR in a value unquoted."""

    def __init__(self, out: TextIO) -> None:
        self._out = out

    def write(self, row: str) -> int:
        return self._out.write(row.removesuffix("\r\n") + "\n")


def _write_json(columns: Sequence[str], rows: Rows, out: TextIO) -> None:
    names: list[str] = []
    for column in columns:
        name, number = column, 0
        while name in names or (number and name in columns):
            number += 1
            name = f"{column}_{number}"
        names.append(name)
    opening = "[\n"
    for row in rows:
        out.write(opening + _json(dict(zip(names, row, strict=True))))
        opening = ",\n"
    out.write("[]\n" if opening == "[\n" else "\n]\n")


def _json(value: object, *, ascii_only: bool = True) -> str:
    """Not `json.dumps` alone: it would round a DECIMAL and write NaN, which is not JSON."""
    match value:
        case None | bool() | int() | str():
            return json.dumps(value, ensure_ascii=ascii_only)
        case float() | Decimal() if math.isfinite(value):
            return _text(value)
        case list() | tuple():
            return "[" + ", ".join(_json(item, ascii_only=ascii_only) for item in value) + "]"
        case dict():
            pairs = (
                (_json(_text(k), ascii_only=ascii_only), _json(v, ascii_only=ascii_only)) for k, v in value.items()
            )
            return "{" + ", ".join(f"{key}: {item}" for key, item in pairs) + "}"
    return json.dumps(_text(value), ensure_ascii=ascii_only)


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case str():
            return value
        case bool():
            return str(value).lower()
        case Decimal():
            return format(value, "f")
        case datetime() | date() | time():
            return value.isoformat()
        case timedelta() if value < timedelta():
            return f"minus {-value}"
        case bytes():
            return "".join(chr(byte) if 32 <= byte < 127 and byte != 92 else f"\\x{byte:02X}" for byte in value)
        case list() | tuple() | dict():
            return _json(value, ascii_only=False)
    return str(value)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)
