"""One Celery worker against two, on S3. It needs what `make test-all` needs, so it runs only when named."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measure import Row
from benchmarks.packages import write_package
from ioclake import calendar
from ioclake.sources.feeds import FEEDS
from ioclake_pipelines.simulator import Simulator
from tests.cluster.cluster import cluster_lake, launch_backfill, worker
from tests.daemon import dagster, is_idle, open_instance, serving
from tests.lake import ago, wait_for

DAYS = calendar.between(ago(21), ago(2))
INDICATORS = 25_000


def run(folder: Path) -> Iterator[Row]:
    write_package(folder / "package.zip", INDICATORS)
    package = (folder / "package.zip").read_bytes()
    seconds = [_backfill(folder / str(count), package, count) for count in (1, 2)]
    measure = f"Loading {len(DAYS)} days × 2 packages × {INDICATORS:,} indicators, one worker against two"
    result = f"{seconds[0]:.0f} s against {seconds[1]:.0f} s, {seconds[0] / seconds[1]:.2f}× faster"
    yield Row(measure, result, "faster", seconds[1] < seconds[0])


def _backfill(folder: Path, package: bytes, workers: int) -> float:
    with ExitStack() as stack:
        simulator = stack.enter_context(Simulator())
        simulator.packages = {(feed, day): package for feed in FEEDS for day in DAYS}
        lake = stack.enter_context(cluster_lake(folder)).configure(simulator)
        instance = stack.enter_context(open_instance(lake))
        for kind, name in [("sensor", "heal_gaps"), ("sensor", "refresh_when_settled"), ("schedule", "daily_feeds")]:
            dagster(lake, kind, "stop", name)
        for number in range(workers):
            stack.enter_context(worker(lake, folder / f"worker{number}", "dagster"))
        launch_backfill(stack.enter_context(serving(lake)), DAYS)
        wait_for(simulator.count, 600)
        started = time.perf_counter()
        wait_for(lambda: simulator.count() == 2 * len(DAYS) and is_idle(instance), 3600)
        seconds = time.perf_counter() - started
        assert sum(bool(record.revision) for record in lake.warehouse.day_records()) == 2 * len(DAYS)
        return seconds
