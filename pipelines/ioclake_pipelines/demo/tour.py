"""What the demo sets up, and what it then asks of its warehouse."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec

from ioclake import calendar
from ioclake.brief.page import write_brief
from ioclake.catalog.views import open_views
from ioclake.curation.watches import set_watch
from ioclake.settings import Settings, parse_settings
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.demo import partner
from ioclake_pipelines.demo.proxy_log import proxy_log
from ioclake_pipelines.other_feeds.imports import import_file
from ioclake_pipelines.simulator import Simulator

_VARIABLES = {
    "IOCLAKE_BUDGET_FILE": "330",
    "IOCLAKE_BUDGET_URL": "330",
    "IOCLAKE_BUDGET_DOMAIN": "220",
    "IOCLAKE_BUDGET_IP": "165",
    "IOCLAKE_RATE_PER_MINUTE": "60000",
}
_LOG = "logs/proxy.log"
_WATCH = "kind = 'url' AND value ILIKE '%payslip%' AND first_seen >= DATE '{since}'"
_QUESTIONS = {
    "What the warehouse holds": "holdings",
    "The largest families": "families",
    "The networks that host the most listed URLs": "networks",
    "Were we hit? What the proxy log shows": "sighted",
    "What each feed is worth": "scores",
}


def demo_settings(folder: Path) -> Settings:
    return parse_settings(_VARIABLES | {"IOCLAKE_HOME": str(folder.resolve())})


def add_our_own(settings: Settings) -> Settings:
    """Give the loaded warehouse a watch, a partner's feed and a proxy log. Returns settings that hunt the log."""
    warehouse, log = Warehouse.open(settings.home), Path(settings.home, _LOG)
    set_watch(warehouse, settings, "payslip lures", _WATCH.format(since=calendar.today() - timedelta(days=14)))
    if not log.exists():
        with open_views(warehouse, settings, ["indicators"]) as connection:
            candidates = connection.sql(read_sql(__file__, "visited")).fetchall()
        service = Simulator()
        visited = [(url, listed) for url, listed in candidates if service.knows(url)][:2]
        days = [calendar.today() - timedelta(age) for age in partner.AGES]
        for day in days:
            with warehouse.store.scratch.folder() as folder:
                (table := folder / f"partner-{day}.csv").write_text(partner.table(day), encoding="utf-8")
                import_file(warehouse, settings, table, "partner", day, tlp="green")
        visited.append((partner.own_url(days[-1]), days[-1]))
        log.parent.mkdir(exist_ok=True)
        log.write_text(proxy_log(visited), encoding="utf-8")
    return msgspec.structs.replace(settings, logs=(str(log),))


def leave_for_later(settings: Settings) -> None:
    """Write the brief, and the `.env` with which commands run in the demo's folder carry on."""
    warehouse = Warehouse.open(settings.home)
    write_brief(warehouse, settings, Path(settings.home, "brief.html"))
    variables = {"IOCLAKE_HOME": ".", "IOCLAKE_LOGS": _LOG} | _VARIABLES
    Path(settings.home, ".env").write_text("".join(f"{name}={text}\n" for name, text in variables.items()))


def answers(settings: Settings) -> Iterator[tuple[str, list[str], list[tuple[Any, ...]]]]:
    """Each question's title, columns and rows."""
    with open_views(Warehouse.open(settings.home), settings) as connection:
        for title, name in _QUESTIONS.items():
            answer = connection.sql(read_sql(__file__, name))
            yield title, answer.columns, answer.fetchall()


def sample_value(settings: Settings) -> str:
    with open_views(Warehouse.open(settings.home), settings, ["sightings"]) as connection:
        ((value,),) = connection.sql("SELECT arg_max(value, first_seen) FROM sightings").fetchall()
    return str(value)
