"""Exports of one and of two million indicators: the time, and whether memory stays flat."""

import shutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.history import make_history
from benchmarks.measure import Row, run_ioclake
from ioclake.catalog.views import connect
from ioclake.exports import FORMATS

# A tenth of each day's values are repeats. None has expired after 20 days.
_PER_DAY = 112_000
_DAYS = (10, 20)
# Memory grows until the sort starts to go to disk, then stays there.
_MAX_MB = 500


def run(folder: Path) -> Iterator[Row]:
    homes = [folder / f"lake-{days}" for days in _DAYS]
    # In a process of its own: a child's peak memory starts at its parent's.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        sizes = list(pool.map(_make, homes, _DAYS))
    for format in FORMATS:
        costs = []
        for home in homes:
            costs.append(run_ioclake("export", format, "--out", str(folder / "out" / format), IOCLAKE_HOME=str(home)))
            shutil.rmtree(folder / "out")
        one, two = costs
        yield Row(
            f"Export {sizes[0]:,} indicators as {format}",
            f"{one.wall_seconds:.1f} s, {one.cpu_seconds:.1f} CPU s, {one.peak_mb:.0f} MB; "
            f"{two.peak_mb:.0f} MB for {sizes[1]:,}",
            f"under {_MAX_MB} MB at both sizes",
            max(one.peak_mb, two.peak_mb) < _MAX_MB,
        )


def _make(home: Path, days: int) -> int:
    make_history(home, days, _PER_DAY)
    with connect(home) as connection:
        return len(connection.sql("FROM indicators ANTI JOIN withheld USING (kind, value)"))
