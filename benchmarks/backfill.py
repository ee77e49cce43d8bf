"""Backfills of the demo's data under the real daemon, by the release and by this code, until all is queryable."""

import time
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.measure import Row
from benchmarks.release import install_release
from ioclake import calendar
from ioclake_pipelines.simulator import Simulator
from tests.cluster.cluster import launch_backfill
from tests.daemon import dagster, serving
from tests.lake import Lake, ago, wait_for

BY_HAND = calendar.between(ago(21), ago(2))


def run(folder: Path) -> Iterator[Row]:
    versions = {"release": install_release(folder / "code"), "today": {}}
    then, now = (_first_load(folder / f"first-{name}", variables) for name, variables in versions.items())
    result = f"{now:.0f} s, against the release's {then:.0f} s"
    yield Row("A 90-day first load by the daemon, from starting `ioclake ui`", result, "aim 300 s", now < 300)
    then, now = (_by_hand(folder / f"hand-{name}", variables) for name, variables in versions.items())
    result = f"{now:.0f} s in {len(BY_HAND)} runs, against the release's {then:.0f} s in 2"
    yield Row(f"A backfill of {len(BY_HAND)} days launched by hand", result)


def _first_load(home: Path, variables: dict[str, str]) -> float:
    with Simulator() as simulator:
        lake = Lake(home, create=False).configure(simulator)
        started = time.perf_counter()
        with serving(lake, variables=variables):
            return _until_queryable(home, 2 * calendar.WINDOW_DAYS) - started


def _by_hand(home: Path, variables: dict[str, str]) -> float:
    with Simulator() as simulator:
        lake = Lake(home, create=False).configure(simulator)
        # Makes the warehouse and its Dagster instance, and loads yesterday, so that the schedule has nothing to do.
        assert lake.cli("run", "--from", ago(1), "--no-enrich", variables=variables).returncode == 0
        dagster(lake, "sensor", "stop", "heal_gaps", variables=variables)
        with serving(lake, variables=variables) as url:
            started = time.perf_counter()
            launch_backfill(url, BY_HAND)
            return _until_queryable(home, 2 * len(BY_HAND) + 2) - started


def _until_queryable(home: Path, packages: int) -> float:
    def loaded() -> int:
        time.sleep(2)  # looking costs CPU too
        if not (home / "catalog.duckdb").exists():
            return 0
        with duckdb.connect(home / "catalog.duckdb", read_only=True) as connection:
            return len(connection.sql("FROM feed_days WHERE status = 'loaded'"))

    wait_for(lambda: loaded() == packages, 3600)
    return time.perf_counter()
