"""From a ZIP to the day's Parquet files. Rates leave out starting Python, on both sides."""

import sys
import time
import zipfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from benchmarks.measure import Row, run_python
from benchmarks.packages import stix2_baseline, unusual_pattern, write_package

SMALL, LARGE = 100_000, 1_000_000


def run(folder: Path) -> Iterator[Row]:
    small, large, unusual = (folder / f"{name}.zip" for name in ("small", "large", "unusual"))
    write_package(small, SMALL)
    write_package(large, LARGE)
    write_package(unusual, SMALL, pattern=unusual_pattern)
    _, small_mb = _measure("read", small)
    seconds, large_mb = _measure("read", large)
    rate, baseline = LARGE / seconds, stix2_baseline()
    yield _against_stix2("ZIP to Parquet, 1M indicators, against stix2", rate, baseline)
    floor = SMALL / _measure("decode", small)[0]
    yield Row(
        "The same, against inflating and decoding each object alone",
        f"{floor / rate:.1f}× the time ({floor:,.0f} a second)",
        "within 7× (aim 3×)",
        floor / rate <= 7,
    )
    yield Row(
        "Its peak memory at 1M indicators, against 100k",
        f"{large_mb / small_mb:.2f}× ({large_mb:.0f} MB against {small_mb:.0f} MB)",
        "1.25× and 500 MB (aim 1.05×)",
        large_mb / small_mb <= 1.25 and large_mb < 500,
    )
    yield _against_stix2(
        "ZIP to Parquet, 100k patterns with parentheses, AND or IN, against stix2",
        SMALL / _measure("read", unusual)[0],
        stix2_baseline(pattern=unusual_pattern),
    )


def _against_stix2(measure: str, rate: float, baseline: float) -> Row:
    result = f"{rate / baseline:.0f}× faster ({rate:,.0f} against {baseline:,.0f} a second)"
    return Row(measure, result, "60× (aim 150×)", rate / baseline >= 60)


def _measure(work: str, package: Path) -> tuple[float, float]:
    """CPU seconds and peak MB."""
    cost = run_python(["-m", "benchmarks.reading", work, str(package)])
    return float(cost.output), cost.peak_mb


def _read(package: Path) -> float:
    from ioclake_pipelines.feeds.stix import read_package

    started = time.process_time()
    read_package(package, "hash", date(2026, 1, 1), package.with_suffix(""))
    return time.process_time() - started


def _decode(package: Path) -> float:
    import msgspec

    started = time.process_time()
    with zipfile.ZipFile(package) as archive:
        bundle = msgspec.json.decode(archive.read("bundle.json"), type=dict[str, msgspec.Raw])
    for text in msgspec.json.decode(bundle["objects"], type=list[msgspec.Raw]):
        msgspec.json.decode(text)
    return time.process_time() - started


if __name__ == "__main__":
    print({"read": _read, "decode": _decode}[sys.argv[1]](Path(sys.argv[2])))
