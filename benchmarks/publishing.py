"""A whole import, and one more day on a long history."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, run_ioclake, run_python
from benchmarks.packages import stix2_baseline
from ioclake import calendar

INDICATORS = 1_000_000
_PACKAGE = "import sys; from benchmarks.packages import *; write_package(Path(sys.argv[1]), int(sys.argv[2]))"
_HISTORY = """
import sys
from benchmarks.history import *

add_day(make_history(Path(sys.argv[1]), days=90, per_day=100_000, newest_age=2), 1, 100_000)
"""
_PUBLISH = """
from benchmarks.history import *
from ioclake.settings import load_settings

settings = load_settings()
for step in (publish_indicators, publish_catalog):
    step(Warehouse.open(settings.home), settings)
"""
_AFRESH = """
from benchmarks.history import *
from ioclake.settings import load_settings

settings = load_settings()
publish_indicators(Warehouse.open(settings.home), settings, force=True)
"""


def run(folder: Path) -> Iterator[Row]:
    # Inputs are made in other processes, to keep this one small: a child's peak memory starts at its parent's.
    package = str(folder / "package.zip")
    run_python(["-c", _PACKAGE, package, str(INDICATORS)])
    day = str(calendar.yesterday())
    whole = run_ioclake("import", package, "--feed", "hash", "--date", day, IOCLAKE_HOME=str(folder / "imported"))

    run_python(["-c", _HISTORY, str(folder / "history")])
    one_more = run_python(["-c", _PUBLISH], IOCLAKE_HOME=str(folder / "history"))
    afresh = run_python(["-c", _AFRESH], IOCLAKE_HOME=str(folder / "history"))

    ratio = INDICATORS / whole.cpu_seconds / stix2_baseline()
    yield Row(
        "A whole `ioclake import` of 1M, against stix2",
        f"{ratio:.0f}× faster ({whole.cpu_seconds:.0f} s of CPU), {whole.peak_mb:.0f} MB",
        "45×, 1.5 GB (aim 100×)",
        ratio >= 45 and whole.peak_mb <= 1500,
    )
    yield Row(
        "Publishing one more day into 90 days × 100k values",
        f"{one_more.wall_seconds:.0f} s ({one_more.cpu_seconds:.0f} s of CPU), {one_more.peak_mb:.0f} MB",
        "30 s, 1.5 GB (aim 3 s)",
        max(one_more.wall_seconds, one_more.cpu_seconds) <= 30 and one_more.peak_mb <= 1500,
    )
    yield Row("Summing that history afresh", f"{afresh.wall_seconds:.0f} s, {afresh.peak_mb:.0f} MB")
