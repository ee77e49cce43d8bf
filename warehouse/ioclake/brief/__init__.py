"""The daily brief: one page that holds everything it shows."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ioclake import days
from ioclake.brief import charts
from ioclake.catalog import working_views
from ioclake.engine import Connection
from ioclake.output import for_people
from ioclake.replacing import replacing
from ioclake.settings import Settings
from ioclake.spending import Spending
from ioclake.tables.declaration import sql_text
from ioclake.values import defang
from ioclake.warehouse import Warehouse

_VIEWS = ("withheld", "listings", "feed_days", "file_techniques", "ip_reports", "relations")
_SECTIONS = ("days", "coverage", "families", "rising", "techniques", "networks", "hosts", "withheld", "findings")


def write_brief(warehouse: Warehouse, settings: Settings, out: Path, spending: Sequence[Spending]) -> None:
    with replacing(out) as file, working_views(warehouse, settings, _VIEWS) as connection:
        connection.begin()  # so that now() is the same for every figure
        connection.execute(sql_text("brief/prelude"))
        page = _environment().get_template("page.html")
        file.write(
            page.render(
                {name: _rows(connection, name) for name in _SECTIONS},
                totals=_rows(connection, "totals")[0],
                spending=spending,
                synthetic=warehouse.marker.synthetic,
                written_at=days.now(),
            )
        )


def _rows(connection: Connection, query: str) -> list[charts.Row]:
    names = [column[0] for column in connection.execute(sql_text(f"brief/{query}")).description]
    return [dict(zip(names, row, strict=True)) for row in connection.fetchall()]


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["number"] = "{:,}".format
    environment.globals.update(
        charts=charts,
        defang=defang,
        inert=for_people,
        inert_host=lambda host: for_people(defang("domain", host)),
        share=_share,
        window_days=days.WINDOW_DAYS,
    )
    return environment


def _share(part: int, whole: int) -> str:
    """A percentage that rounds neither some to none nor most to all."""
    if part in (0, whole):
        return "100%" if part else "0%"
    percent = 100 * part / whole
    if percent < 0.1:
        return "<0.1%"
    return f"{percent:.1f}%" if percent < 10 else f"{min(percent, 99):.0f}%"
