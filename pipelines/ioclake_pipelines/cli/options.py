"""Options that several commands share."""

import re
from datetime import date
from typing import Annotated, Any

import typer

from ioclake.catalog.indicators.tlp import LEVELS
from ioclake.formatting import Format
from ioclake.settings import level_named
from ioclake.text import checked_encoding


def _level(text: str) -> str:
    level = level_named(text)
    if level not in LEVELS:
        raise typer.BadParameter(f"{text!r} is not one of {', '.join(LEVELS)}.")
    return level


FormatOption = Annotated[
    Format, typer.Option("--format", help="table defangs URLs; csv and json (one array) carry the real values.")
]


PortOption = Annotated[int, typer.Option(min=1, max=65535, help="The UI's port, on 127.0.0.1.")]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        parser=checked_encoding,
        metavar="NAME",
        help="Read the input in this encoding, such as utf-8, and replace stray bytes. Default: detect it.",
    ),
]
TlpOption = Annotated[
    str | None, typer.Option(parser=_level, metavar="LEVEL", help="The TLP of its unmarked values. At first, amber.")
]
ExportOption = Annotated[
    bool | None, typer.Option("--export/--no-export", help="Let its values into the exports. At first, they are not.")
]
LifetimeOption = Annotated[
    int | None,
    typer.Option(metavar="DAYS", min=0, max=100_000, help="A lifetime of the feed's own, or 0 for the usual ones."),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="NAME", help="A table's column of values, by name or number. May be repeated."),
]


def day_option(flag: str, help: str) -> Any:
    return typer.Option(flag, parser=_day, metavar="DAY", help=help)


def _day(text: str) -> date:
    try:
        if re.fullmatch(r"[12]\d{3}-\d\d-\d\d", text):
            return date.fromisoformat(text)
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not a day. Write it as YYYY-MM-DD.")
