"""The demo's 90 days under the real daemon, from starting `ioclake ui` on an empty folder until all is queryable."""

import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row
from ioclake.storage.commits import INDICATORS
from ioclake_pipelines.simulator import Simulator
from tests.daemon import serving
from tests.lake import Lake, wait_for


def run(folder: Path) -> Iterator[Row]:
    with Simulator() as simulator:
        lake = Lake(folder / "lake").configure(simulator)
        started = time.perf_counter()
        with serving(lake):
            wait_for(lambda: len(lake.warehouse.tables(INDICATORS).files.get("listings", ())) == 180, 3600)
            seconds = time.perf_counter() - started
    yield Row("A 90-day backfill of the demo's data by the daemon", f"{seconds:.0f} s", "aim 300 s", seconds < 300)
