"""What everyday commands cost after three years, against after a month."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any
from unittest import mock

from msgspec.structs import replace

from benchmarks.measure import TURNS, Cost, Row, run_ioclake, run_python, service_variables
from ioclake import calendar
from ioclake.quota import ledger
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS, Feed
from ioclake.storage.warehouse import Warehouse

YOUNG, OLD = 30, 1100
INDICATORS, ANSWERS = 40, 16
_COUNT = "import ioclake; ioclake.connect().execute('SELECT count(*) FROM file_reports').fetchall()"
# The young warehouse lacks two thirds of the service's window, for which status exits with 1.
_STATUS = """
from ioclake_pipelines.cli import main
try:
    main()
except SystemExit as end:
    raise SystemExit(end.code > 1)
"""
_APIS = {"file": "file", "url": "url", "domain": "domain", "ip": "ip_v2"}


def build(home: str, days: int) -> None:
    """A warehouse that ran each day up to yesterday, through the product's own parts, with no HTTP and no Dagster."""
    from ioclake_pipelines.enrichment.reports import publish_reports
    from ioclake_pipelines.feeds.findings import package_findings
    from ioclake_pipelines.feeds.packages import download_day
    from ioclake_pipelines.feeds.parse import parse_day
    from ioclake_pipelines.publish.indicators import publish_catalog, publish_indicators
    from ioclake_pipelines.simulator.packages import bundle, zipped
    from ioclake_pipelines.simulator.protocol import Request
    from ioclake_pipelines.simulator.queries import answer
    from ioclake_pipelines.simulator.world import World

    class Packages:
        def download(self, feed: Feed, day: date, path: Path, *_: object) -> None:
            path.write_bytes(zipped(feed, day, bundle(world, feed, day, INDICATORS // 2)))

    def ask(day: date) -> None:
        questions = [
            ledger.Question(endpoint, api, value, "indicator")
            for number in range(ANSWERS // len(_APIS))
            for (endpoint, api), value in zip(_APIS.items(), _values(day, number), strict=True)
        ]
        calls = []
        for one in questions:
            body = answer(world, Request(one.api, one.value, {}, {}, 0, "POST", ""), "reference", 0)
            calls.append(replace(one.call(calendar.now(), ledger.Outcome.ANSWERED), body=json.dumps(body).encode()))
        ledger.settle(warehouse, ledger.reserve(warehouse, calendar.today(), questions), calls)

    world, settings, today = World(0), Settings(home=home), calendar.today()
    packages: Any = Packages()
    # Publishing daily would take hours. These publishes leave the files that it does: one for each tier's unit.
    publish_after = {days - days % 8**tier + extra * 8 ** (tier - 1) for tier in range(1, 5) for extra in range(1, 8)}
    with mock.patch.object(os, "fsync"), mock.patch.object(calendar, "now") as now:
        for number in range(1, days + 1):
            day = today - timedelta(days=days + 2 - number)
            now.return_value = datetime.combine(day + calendar.ONE_DAY, time(1), UTC)
            if number == 1:
                warehouse = Warehouse.create(home)
            for feed in FEEDS:
                download_day(warehouse, packages, feed, day)
                parse_day(warehouse, feed, day)
            ask(day)
            if number in publish_after:
                publish_reports(warehouse, settings)
        for feed in FEEDS:
            package_findings(warehouse, feed)
        publish_indicators(warehouse, settings)
        publish_reports(warehouse, settings)
        publish_catalog(warehouse, settings)


def _values(day: date, number: int) -> list[str]:
    serial = day.toordinal() * 8 + number
    address = f"45.{serial >> 16 & 255}.{serial >> 8 & 255}.{serial & 255}"
    return [f"{serial:064x}", f"http://h{serial}.example/a", f"h{serial}.example", address]


def answered_hash() -> str:
    return _values(calendar.today() - timedelta(days=9), 0)[0]


def _costs(built: Path) -> dict[str, Cost]:
    """On a copy of the warehouse."""
    from ioclake_pipelines.simulator import Simulator

    home = shutil.copytree(built, built.with_suffix(".copy"))
    with Simulator(per_day=INDICATORS // 2) as simulator:
        variables = {f"IOCLAKE_BUDGET_{endpoint.upper()}": str(ANSWERS // len(_APIS)) for endpoint in _APIS}
        variables |= service_variables(simulator, home) | {"IOCLAKE_RECHECK": "false"}
        run_ioclake("rebuild", "--catalog-only", **variables)  # which catches up with the move
        daily = run_ioclake("run", "--from", str(calendar.today() - timedelta(days=YOUNG)), **variables)
    commands = {
        "`lookup`": ["-m", "ioclake_pipelines.cli", "lookup", answered_hash()],
        "`status`": ["-c", _STATUS, "status"],
        "a count of `file_reports`": ["-c", _COUNT],
    }
    costs = {name: run_python(command, **variables) for name, command in commands.items()}
    shutil.rmtree(home)
    return costs | {"a daily `run`": daily}


def run(folder: Path) -> Iterator[Row]:
    """The two take turns, so that a busy moment decides nothing."""
    for days in (YOUNG, OLD):
        run_python(["-m", "benchmarks.age", str(folder / str(days)), str(days)])
    young, old = zip(*([_costs(folder / str(days)) for days in (YOUNG, OLD)] for _ in range(TURNS)), strict=True)
    for name in young[0]:
        before, after = (min(costs[name] for costs in turns) for turns in (young, old))
        time_ratio, memory_ratio = after.cpu_seconds / before.cpu_seconds, after.peak_mb / before.peak_mb
        yield Row(
            f"At {OLD:,} days against {YOUNG}: {name}",
            f"{time_ratio:.2f}× the CPU time ({after.cpu_seconds:.1f} s), "
            f"{memory_ratio:.2f}× the memory ({after.peak_mb:.0f} MB)",
            "1.5× (aim 1.2×)",
            max(time_ratio, memory_ratio) <= 1.5,
        )


if __name__ == "__main__":
    build(sys.argv[1], int(sys.argv[2]))
