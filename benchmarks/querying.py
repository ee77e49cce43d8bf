"""Looking a value up in 90 days of 100,000 values, beside the release."""

import json
import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb

from benchmarks.measure import Row, run_ioclake, run_python
from benchmarks.release import histories
from ioclake.storage.engine import literal

DAYS, PER_DAY = 90, 100_000
_VALUES = 41


def run(folder: Path) -> Iterator[Row]:
    versions = histories(folder)
    for name, (module, variables) in versions.items():
        run_python(["-c", f"{module}\nmake_history(Path({str(folder / name)!r}), {DAYS}, {PER_DAY})"], **variables)
    yield from lookups(folder / "now", folder / "then", versions["then"][1])


def lookups(home: Path, old_home: Path, release: dict[str, str]) -> Iterator[Row]:
    """The two warehouses hold the same values. The versions take turns, so that a busy machine slows both."""
    with (
        duckdb.connect(home / "catalog.duckdb", read_only=True) as now,
        duckdb.connect(old_home / "catalog.duckdb", read_only=True) as then,
    ):
        for kind in ("sha256", "url"):
            sample = (
                f"SELECT value FROM (FROM listings WHERE kind = '{kind}') USING SAMPLE {_VALUES} ROWS (reservoir, 1)"
            )
            values = [value for (value,) in then.execute(sample).fetchall()]
            ours, theirs = _medians([(_cpu_ms(now, value), _cpu_ms(then, value)) for value in values])
            result = f"{ours / theirs:.2f}× ({ours:.0f} ms of CPU against {theirs:.0f})"
            yield Row(f"lookup() of a {kind}, against the release", result, "1× (aim 0.5×)", ours <= theirs)
    for format in ("table", "json"):
        ours, theirs = _medians(
            [(_command(home, value, format), _command(old_home, value, format, **release)) for value in values[:7]]
        )
        result = f"{ours:.2f} s of CPU (the release: {theirs:.2f})"
        yield Row(f"ioclake lookup --format {format}", result, "under 1 s", ours < 1)


def _medians(pairs: Sequence[tuple[float, float]]) -> list[float]:
    return [statistics.median(side) for side in zip(*pairs, strict=True)]


def _cpu_ms(connection: duckdb.DuckDBPyConnection, value: str) -> float:
    started = time.process_time()
    assert connection.execute(f"SELECT * FROM lookup({literal(value)})").fetchall()[0][1] == value
    return 1000 * (time.process_time() - started)


def _command(home: Path, value: str, format: str, **variables: str) -> float:
    cost = run_ioclake("lookup", value, "--format", format, IOCLAKE_HOME=str(home), **variables)
    assert json.loads(cost.output)[0]["match"] == "exact" if format == "json" else "match    exact" in cost.output
    return cost.cpu_seconds
