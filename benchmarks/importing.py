"""A whole `ioclake import` of a million indicators, as a STIX package and as a CSV."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, run_ioclake, run_python
from benchmarks.release import install_release
from ioclake import calendar

INDICATORS = 1_000_000

# Inputs are made in other processes, to keep this one small: a child's peak memory starts at its parent's.
_WRITE = "import sys; from benchmarks.packages import *; {}(Path(sys.argv[1]), int(sys.argv[2]))"


def _baseline() -> float:
    return float(run_python(["-c", "from benchmarks.packages import *; print(stix2_baseline())"]).output)


def run(folder: Path) -> Iterator[Row]:
    package, table = str(folder / "package.zip"), str(folder / "table.csv")
    run_python(["-c", _WRITE.format("write_package"), package, str(INDICATORS)])
    run_python(["-c", _WRITE.format("write_table"), table, str(INDICATORS)])
    importing = ["import", package, "--feed", "hash", "--date", str(calendar.yesterday())]
    # The machine's speed drifts, so the baseline is timed on both sides of the import.
    before = _baseline()
    stix = run_ioclake(*importing, IOCLAKE_HOME=str(folder / "stix"))
    baseline = (before + _baseline()) / 2
    csv = run_ioclake("import", table, "--feed", "partner", IOCLAKE_HOME=str(folder / "csv"))
    then = run_ioclake(*importing, IOCLAKE_HOME=str(folder / "then"), **install_release(folder / "release"))
    ratio = INDICATORS / stix.cpu_seconds / baseline
    yield Row(
        "A whole `ioclake import` of 1M, against stix2",
        f"{ratio:.0f}× faster ({stix.cpu_seconds:.0f} s of CPU), {stix.peak_mb:.0f} MB",
        "55×, 1 GB (aim 100×)",
        ratio >= 55 and stix.peak_mb <= 1000,
    )
    yield Row(
        "The same, against the release",
        f"{stix.cpu_seconds / then.cpu_seconds:.2f}× its {then.cpu_seconds:.0f} s; "
        f"it is {INDICATORS / then.cpu_seconds / baseline:.0f}× faster than stix2, and takes {then.peak_mb:.0f} MB",
    )
    yield Row(
        "A CSV of 1M values, against that package",
        f"{csv.cpu_seconds / stix.cpu_seconds:.2f}× ({csv.cpu_seconds:.0f} s of CPU), {csv.peak_mb:.0f} MB",
        "no more time or memory",
        csv.cpu_seconds <= stix.cpu_seconds and csv.peak_mb <= stix.peak_mb,
    )
