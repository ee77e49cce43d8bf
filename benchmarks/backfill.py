"""Backfills of the demo's data under the real daemon, by the release and by this code, until all is queryable."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import duckdb

from benchmarks.measure import Row
from benchmarks.release import install_release
from ioclake import calendar
from ioclake_pipelines.simulator import Simulator
from tests.cluster.cluster import launch_backfill
from tests.daemon import dagster, descendants, serving
from tests.lake import Lake, ago, wait_for

BY_HAND = calendar.between(ago(21), ago(2))


class Clock(NamedTuple):
    wall: float
    cpu: float
    """Of the servers, and of the runs that they have started."""

    @classmethod
    def read(cls) -> "Clock":
        ticks = 0
        for pid in descendants(os.getpid()):
            with suppress(OSError):
                ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
        return cls(time.perf_counter(), ticks / os.sysconf("SC_CLK_TCK"))

    def since(self, start: "Clock") -> "Clock":
        return Clock(self.wall - start.wall, self.cpu - start.cpu)

    def __str__(self) -> str:
        return f"{self.wall:.0f} s ({self.cpu:.0f} s of CPU)"


def run(folder: Path) -> Iterator[Row]:
    versions = {"release": install_release(folder / "code"), "today": {}}
    then, now = (_first_load(folder / f"first-{name}", variables) for name, variables in versions.items())
    result = f"{now}, against the release's {then}"
    yield Row("A 90-day first load by the daemon, from starting `ioclake ui`", result, "aim 300 s", now.wall < 300)
    then, now = (_by_hand(folder / f"hand-{name}", variables) for name, variables in versions.items())
    result = f"{now}, against the release's {then}"
    yield Row(f"A backfill of {len(BY_HAND)} days launched by hand", result)


def _first_load(home: Path, variables: dict[str, str]) -> Clock:
    with Simulator() as simulator:
        lake = Lake(home, create=False).configure(simulator)
        started = Clock.read()
        with serving(lake, variables=variables):
            return _until_queryable(home, 2 * calendar.WINDOW_DAYS).since(started)


def _by_hand(home: Path, variables: dict[str, str]) -> Clock:
    with Simulator() as simulator:
        lake = Lake(home, create=False).configure(simulator)
        # Makes the warehouse and its Dagster instance, and loads yesterday, so that the schedule has nothing to do.
        assert lake.cli("run", "--from", ago(1), "--no-enrich", variables=variables).returncode == 0
        dagster(lake, "sensor", "stop", "heal_gaps", variables=variables)
        with serving(lake, variables=variables) as url:
            started = Clock.read()
            launch_backfill(url, BY_HAND)
            return _until_queryable(home, 2 * len(BY_HAND) + 2).since(started)


def _until_queryable(home: Path, packages: int) -> Clock:
    def loaded() -> int:
        time.sleep(2)  # looking costs CPU too
        if not (home / "catalog.duckdb").exists():
            return 0
        with duckdb.connect(home / "catalog.duckdb", read_only=True) as connection:
            return len(connection.sql("FROM feed_days WHERE status = 'loaded'"))

    wait_for(lambda: loaded() == packages, 3600)
    return Clock.read()
