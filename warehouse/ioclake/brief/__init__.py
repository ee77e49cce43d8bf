"""The daily brief: one page that holds everything it shows."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ioclake import calendar
from ioclake.brief import charts
from ioclake.catalog.views import working_views
from ioclake.formatting import for_people
from ioclake.observables.kinds import defang
from ioclake.quota.budgets import read_budgets
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS
from ioclake.storage.atomic_write import atomic_write
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted

Row = dict[str, Any]

_VIEWS = (
    "withheld",
    "listings",
    "feed_days",
    "feed_overlap",
    "feed_scores",
    "file_techniques",
    "ip_reports",
    "relations",
    "sightings",
    "watched",
    "watches",
    "_related_markings",
    "_protected_listings",
)
_SECTIONS = (
    "sightings",
    "watches",
    "watched",
    "days",
    "coverage",
    "families",
    "trends",
    "techniques",
    "networks",
    "hosts",
    "withheld",
    "protected",
    "findings",
)


def write_brief(warehouse: Warehouse, settings: Settings, out: Path) -> None:
    budgets = read_budgets(warehouse, settings)
    with atomic_write(out) as file, working_views(warehouse, settings, _VIEWS) as connection:
        connection.begin()  # so that now() is the same for every figure
        connection.execute(read_sql(__file__, "prelude"))
        # They go through every listing, and say nothing until there is a second source.
        ((compared,),) = connection.execute("SELECT bool_or(way <> 'service') FROM feeds").fetchall()
        page = _environment().get_template("page.html")
        file.write(
            page.render(
                {name: _rows(connection, name) for name in _SECTIONS},
                scores=_rows(connection, "scores") if compared else [],
                overlap=_rows(connection, "overlap") if compared else [],
                totals=_rows(connection, "totals")[0],
                budgets=budgets,
                synthetic=warehouse.marker.synthetic,
                written_at=calendar.now(),
            )
        )


def _rows(connection: Connection, query: str) -> list[Row]:
    names = [column[0] for column in connection.execute(read_sql(__file__, query)).description]
    return [dict(zip(names, row, strict=True)) for row in connection.fetchall()]


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    environment.filters.update(
        number="{:,}".format,
        brief_number=_brief_number,
        inert=for_people,
        percent="{:.2f}%".format,
        cut=lambda text, most: text if len(text) <= most else f"{text[: most - 1]}…",
    )
    environment.globals.update(
        charts=charts,
        counted=counted,
        defang=defang,
        feeds=FEEDS,
        inert=for_people,
        inert_host=lambda host: for_people(defang("domain", host)),
        share=_share,
        window_days=calendar.WINDOW_DAYS,
    )
    return environment


def _brief_number(number: int) -> str:
    """A round number in the few characters that an axis has room for."""
    return next(
        (f"{number / size:g}{unit}" for size, unit in ((10**6, "M"), (1000, "k")) if number >= size), str(number)
    )


def _share(part: int, whole: int) -> str:
    """A percentage that rounds neither some to none nor most to all."""
    if part in (0, whole):
        return "100%" if part else "0%"
    percent = 100 * part / whole
    if percent < 0.1:
        return "<0.1%"
    return f"{percent:.1f}%" if percent < 10 else f"{min(percent, 99):.0f}%"
