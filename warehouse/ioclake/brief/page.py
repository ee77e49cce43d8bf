"""Filling page.html. Each query in this folder is a variable there, which holds its rows."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ioclake import calendar
from ioclake.brief import charts
from ioclake.catalog.views import names_in, working_views
from ioclake.formatting import for_people
from ioclake.observables.kinds import defang
from ioclake.quota.budgets import read_budgets
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS
from ioclake.storage.atomic_write import atomic_write
from ioclake.storage.engine import named_rows
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted

_FOLDER = Path(__file__).parent


def write_brief(warehouse: Warehouse, settings: Settings, out: Path) -> None:
    budgets = read_budgets(warehouse, settings)
    queries = {path.stem: path.read_text(encoding="utf-8") for path in _FOLDER.glob("*.sql")}
    with atomic_write(out) as file, working_views(warehouse, settings, names_in(*queries.values())) as connection:
        connection.begin()  # so that now() is the same for every figure
        connection.execute(queries.pop("prelude"))
        if not connection.execute("FROM feeds WHERE way <> 'service'").fetchall():
            # They go through every listing, and say nothing until there is a second source.
            queries |= dict.fromkeys(("scores", "overlap"), "SELECT 1 WHERE false")
        rows = {name: named_rows(connection.execute(query)) for name, query in queries.items()}
        page = _environment().get_template("page.html")
        file.write(page.render(rows, budgets=budgets, synthetic=warehouse.marker.synthetic, written_at=calendar.now()))


def _environment() -> Environment:
    environment = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True, undefined=StrictUndefined)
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
