"""What the demo sets up, and what it then asks of its warehouse."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ioclake.brief import write_brief
from ioclake.catalog.views import open_views
from ioclake.quota.spending import spending
from ioclake.settings import Settings, parse_settings
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import Warehouse

_VARIABLES = {
    "IOCLAKE_BUDGET_FILE": "330",
    "IOCLAKE_BUDGET_URL": "330",
    "IOCLAKE_BUDGET_DOMAIN": "220",
    "IOCLAKE_BUDGET_IP": "165",
    "IOCLAKE_RATE_PER_MINUTE": "60000",
}
_QUESTIONS = {
    "What the warehouse holds": "holdings",
    "The families with the most files": "families",
    "The networks that host the most listed URLs": "networks",
}


def demo_settings(folder: Path) -> Settings:
    return parse_settings(_VARIABLES | {"IOCLAKE_HOME": str(folder.resolve())})


def leave_for_later(settings: Settings) -> None:
    """Write the brief, and the `.env` with which commands run in the demo's folder carry on."""
    warehouse = Warehouse.open(settings.home)
    write_brief(warehouse, settings, Path(settings.home, "brief.html"), spending(warehouse, settings))
    variables = {"IOCLAKE_HOME": "."} | _VARIABLES
    Path(settings.home, ".env").write_text("".join(f"{name}={text}\n" for name, text in variables.items()))


def answers(settings: Settings) -> Iterator[tuple[str, list[str], list[tuple[Any, ...]]]]:
    """Each question's title, columns and rows."""
    with open_views(Warehouse.open(settings.home), settings) as connection:
        for title, name in _QUESTIONS.items():
            answer = connection.sql(read_sql(__file__, name))
            yield title, answer.columns, answer.fetchall()


def sample_value(settings: Settings) -> str:
    with open_views(Warehouse.open(settings.home), settings, ["indicators"]) as connection:
        ((value,),) = connection.sql("SELECT min(value) FROM indicators WHERE malware_family IS NOT NULL").fetchall()
    return str(value)
