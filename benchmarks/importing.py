"""A whole `ioclake import` of a million indicators, as a STIX package and as a CSV."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Cost, Row, best_of_turns, run_ioclake, run_python
from benchmarks.release import install_release
from ioclake import calendar

INDICATORS = 1_000_000

# Inputs are made in other processes, to keep this one small: a child's peak memory starts at its parent's.
_WRITE = "import sys; from benchmarks.packages import *; {}(Path(sys.argv[1]), int(sys.argv[2]))"


def run(folder: Path) -> Iterator[Row]:
    package, table = str(folder / "package.zip"), str(folder / "table.csv")
    run_python(["-c", _WRITE.format("write_package"), package, str(INDICATORS)])
    run_python(["-c", _WRITE.format("write_table"), table, str(INDICATORS)])
    as_stix = [package, "--feed", "hash", "--date", str(calendar.yesterday())]
    release = install_release(folder / "release")

    def imported(*arguments: str, **variables: str) -> Cost:
        shutil.rmtree(folder / "home", ignore_errors=True)
        return run_ioclake("import", *arguments, IOCLAKE_HOME=str(folder / "home"), **variables)

    def with_stix2(_: int) -> Cost:
        cost = run_python(["-c", "from benchmarks.packages import *; print(stix2_baseline())"])
        return cost._replace(cpu_seconds=INDICATORS / float(cost.output))

    baseline, stix, csv, then = best_of_turns(
        with_stix2,
        lambda _: imported(*as_stix),
        lambda _: imported(table, "--feed", "partner"),
        lambda _: imported(*as_stix, **release),
    )
    ratio = baseline.cpu_seconds / stix.cpu_seconds
    yield Row(
        "A whole `ioclake import` of 1M, against stix2",
        f"{ratio:.0f}× faster ({stix.cpu_seconds:.0f} s of CPU), {stix.peak_mb:.0f} MB",
        "55×, 1 GB (aim 100×)",
        ratio >= 55 and stix.peak_mb <= 1000,
    )
    yield Row(
        "The same, against the release",
        f"{stix.cpu_seconds / then.cpu_seconds:.2f}× its {then.cpu_seconds:.0f} s; "
        f"it is {baseline.cpu_seconds / then.cpu_seconds:.0f}× faster than stix2, and takes {then.peak_mb:.0f} MB",
    )
    yield Row(
        "A CSV of 1M values, against that package",
        f"{csv.cpu_seconds / stix.cpu_seconds:.2f}× ({csv.cpu_seconds:.0f} s of CPU), {csv.peak_mb:.0f} MB",
        "no more time or memory",
        csv.cpu_seconds <= stix.cpu_seconds and csv.peak_mb <= stix.peak_mb,
    )
