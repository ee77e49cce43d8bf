"""Options that several commands share."""

import re
from datetime import date
from typing import Any

import typer


def day_option(flag: str, help: str) -> Any:
    return typer.Option(flag, parser=_day, metavar="DAY", help=help)


def _day(text: str) -> date:
    try:
        if re.fullmatch(r"[12]\d{3}-\d\d-\d\d", text):
            return date.fromisoformat(text)
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not a day. Write it as YYYY-MM-DD.")
