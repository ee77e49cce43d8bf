"""Looking a value up in 90 days of 100,000 values, and hunting five million proxy lines against them."""

import json
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.history import make_history
from benchmarks.measure import Row, run_ioclake, run_python
from ioclake.storage.engine import literal

# One line in 1,000 asks for a listed URL. Of the others, a tenth are for other pages of hosts that have listed URLs,
# and a twentieth hold percent escapes. No two URLs are the same.
_LOG = """
WITH listed AS (SELECT row_number() OVER () - 1 AS n, value, host FROM (FROM listings WHERE kind = 'url' LIMIT 5000))
SELECT printf(
    '%d.%03d %6d 10.%d.%d.%d TCP_MISS/200 %d GET %s - HIER_DIRECT/198.51.100.%d text/html',
    1700000000 + i // 50, i % 1000, i % 3000, i % 3, i % 200, i % 250, i % 90000,
    CASE WHEN i % 1000 = 0 THEN value ELSE printf(
        'http://%s/assets/%s/page%d.html%s',
        CASE WHEN i % 10 = 1 THEN host ELSE 'www.site' || hash(i) % 50000 || '.example' END,
        left(md5(i::VARCHAR), 8), i, CASE WHEN i % 20 = 2 THEN '?q=two%20words' ELSE '' END
    ) END,
    i % 241
)
FROM range({lines}) AS t (i)
JOIN listed ON n = (i + i // 1000) % 5000
"""
# Every field is parsed, as a hunt has to. The log pads with spaces, so its rows vary in width.
_READ = """
import duckdb, sys
columns = {f"c{number}": "VARCHAR" for number in range(16)}
duckdb.execute(
    "SELECT max(COLUMNS(*)) FROM read_csv(?, delim = ' ', columns = ?, null_padding = true, auto_detect = false)",
    [sys.argv[1], columns],
).fetchall()
"""


def run(folder: Path) -> Iterator[Row]:
    make_history(folder / "lake", days=90, per_day=100_000)
    yield from lookups(folder / "lake", folder)
    yield from hunts(folder / "lake", folder, 5_000_000)


def lookups(home: Path, folder: Path) -> Iterator[Row]:
    with duckdb.connect(home / "catalog.duckdb", read_only=True) as connection:
        plain = literal(str(folder / "plain.parquet"))
        connection.execute(f"COPY listings TO {plain} (COMPRESSION zstd)")
        for kind in ("sha256", "url"):
            sample = f"SELECT value FROM (FROM listings WHERE kind = '{kind}') USING SAMPLE 7 ROWS (reservoir, 1)"
            values = [value for (value,) in connection.execute(sample).fetchall()]
            ours = _median_ms(connection, "FROM lookup({})", values)
            scan = _median_ms(connection, f"FROM {plain} WHERE value = {{}}", values)
            yield Row(f"lookup() of a {kind}", f"{ours:.0f} ms", "under 100 ms", ours < 100)
            yield Row("  against a scan of plain Parquet", f"{scan / ours:.1f}× faster", "10×", scan / ours >= 10)
    costs = [run_ioclake("lookup", value, "--format", "json", IOCLAKE_HOME=str(home)) for value in values[:3]]
    assert all(json.loads(cost.output)[0]["match"] == "exact" for cost in costs)
    seconds = statistics.median(cost.wall_seconds for cost in costs)
    yield Row("ioclake lookup", f"{seconds:.2f} s", "under 1 s", seconds < 1)


def hunts(home: Path, folder: Path, lines: int) -> Iterator[Row]:
    log = folder / "access.log"
    with duckdb.connect(home / "catalog.duckdb", read_only=True) as connection:
        connection.execute(f"COPY ({_LOG.format(lines=lines)}) TO {literal(str(log))} (FORMAT csv, HEADER false)")
    read = run_python(["-c", _READ, str(log)])
    hunt = run_ioclake("hunt", str(log), "--format", "json", IOCLAKE_HOME=str(home))
    assert len(json.loads(hunt.output)) == lines // 1000
    ratio = hunt.wall_seconds / read.wall_seconds
    result = (
        f"{hunt.wall_seconds:.1f} s ({hunt.cpu_seconds:.1f} s of CPU), {ratio:.1f}× DuckDB's read of "
        f"{read.wall_seconds:.1f} s ({read.cpu_seconds:.1f} s of CPU)"
    )
    yield Row(f"ioclake hunt, {lines:,} Squid lines", result, "within 5×", ratio <= 5)
    yield Row("  peak memory", f"{hunt.peak_mb:.0f} MB", "under 2 GB", hunt.peak_mb < 2000)


def _median_ms(connection: duckdb.DuckDBPyConnection, query: str, values: list[str]) -> float:
    times = []
    for value in values:
        started = time.perf_counter()
        assert connection.execute(query.format(literal(value))).fetchall()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)
