"""Hunting five million proxy lines in 90 days of 100,000 values, beside the release; and the daily pass over them."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from benchmarks.measure import Cost, Row, run_ioclake, run_python
from benchmarks.release import histories

LOGS = 30

# This runs in either version, after its own benchmarks/history.py. A twentieth of the URLs give way to domains.
_HISTORY = """
_DAY = _DAY.replace("TABLE day AS", '''TABLE day AS SELECT * EXCLUDE (name) REPLACE (
    if(name IS NULL, kind, 'domain') AS kind, coalesce(name, value) AS value, coalesce(name, host) AS host,
    if(name IS NULL, canonical_url, NULL) AS canonical_url
) FROM (SELECT *, if(kind = 'url' AND hash(value) % 20 = 0, 'd' || md5(value)[:12] || '.example', NULL) AS name FROM (
''') + "))"
add_day(make_history(Path({home!r}), {days}, {per_day}, newest_age=2), 1, {per_day})
"""
# One line in 1,000 asks for a listed URL; one in 50 of those is listed only by the day that is not yet published.
# Of the others, a tenth are for other pages of hosts that have listed URLs, and a twentieth hold percent escapes.
# No two URLs are the same.
_LOG = """
import sys
from ioclake import calendar, connect
from ioclake.storage.warehouse import Warehouse

home, log, lines = sys.argv[1:]
warehouse = Warehouse.open(home)
newest = warehouse.store.address(warehouse.day("url", calendar.yesterday()).files["listings"][0])
connect(home).execute(f'''COPY (
WITH urls AS (SELECT DISTINCT value, host FROM listings WHERE kind = 'url' AND '%' NOT IN value),
listed AS (
    SELECT 50 * (row_number() OVER () - 1) AS n, value, host
    FROM (FROM '{newest}' ANTI JOIN urls USING (value) WHERE kind = 'url' AND '%' NOT IN value ORDER BY value LIMIT 100)
    UNION ALL
    SELECT row_number() OVER () + (row_number() OVER () - 1) // 49, value, host
    FROM (FROM urls ORDER BY hash(value) LIMIT 4900)
)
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
ORDER BY i
) TO '{log}' (FORMAT csv, HEADER false)''')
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
_OPEN = """
from ioclake.settings import load_settings
from ioclake.storage.warehouse import Warehouse
settings = load_settings()
warehouse = Warehouse.open(settings.home)
"""
_PUBLISH = """
from ioclake_pipelines.publish.indicators import publish_catalog, publish_indicators
publish_indicators(warehouse, settings)
publish_catalog(warehouse, settings)
"""
_PASS = """
from ioclake_pipelines.sightings.standing import hunt_logs
print(list(hunt_logs(warehouse, settings)))
"""


def run(folder: Path, days: int = 90, lines: int = 5_000_000) -> Iterator[Row]:
    release = prepare(folder, days, lines)
    yield from whole_hunt(folder, lines, release)
    yield from daily_pass(folder, lines)


def prepare(folder: Path, days: int, lines: int) -> dict[str, str]:
    """Make a warehouse in each version, and the log. Returns the variables under which the release runs."""
    versions = histories(folder)
    for name, (source, variables) in versions.items():
        run_python(["-c", source + _HISTORY.format(home=str(folder / name), days=days, per_day=100_000)], **variables)
    run_python(["-c", _LOG, str(folder / "now"), str(folder / "access.log"), str(lines)])
    return versions["then"][1]


def whole_hunt(folder: Path, lines: int, release: dict[str, str]) -> Iterator[Row]:
    log = str(folder / "access.log")
    read = _quickest([run_python(["-c", _READ, log]) for _ in range(2)])
    turns = [(_hunt(log, folder / "then", **release), _hunt(log, folder / "now")) for _ in range(2)]
    then, now = map(_quickest, zip(*turns, strict=True))
    assert len(json.loads(now.output)) == len(json.loads(then.output)) == lines // 1000 * 49 // 50
    ratio = now.cpu_seconds / then.cpu_seconds
    result = f"{now.cpu_seconds:.1f} s of CPU, {ratio:.2f}× the release's {then.cpu_seconds:.1f} s"
    yield Row(f"`ioclake hunt` of {lines:,} Squid lines", result, "no longer than the release", ratio <= 1)
    result = f"{now.cpu_seconds / read.cpu_seconds:.1f}× its {read.cpu_seconds:.1f} s of CPU"
    yield Row("  against DuckDB parsing every field", result, "none (aim 3×)")
    yield Row("  peak memory", f"{now.peak_mb:.0f} MB", "under 2 GB", now.peak_mb < 2000)


def daily_pass(folder: Path, lines: int) -> Iterator[Row]:
    """The same lines as 30 logs. The new day has hits in each, so that none can be skipped."""
    logs = folder / "logs"
    logs.mkdir()
    with (folder / "access.log").open("rb") as whole:
        for number in range(LOGS):
            with (logs / f"access.log.{number}").open("wb") as log:
                log.writelines(islice(whole, -(-lines // LOGS)))
    variables = {"IOCLAKE_HOME": str(folder / "now"), "IOCLAKE_LOGS": str(logs / "*")}
    first = run_python(["-c", _OPEN + _PASS], **variables)
    assert json.loads(first.output) == [LOGS, LOGS, lines // 1000 * 49 // 50, [], []]
    run_python(["-c", _OPEN + _PUBLISH], **variables)
    daily = run_python(["-c", _OPEN + _PASS], **variables)
    assert json.loads(daily.output) == [LOGS, 0, lines // 1000 // 50, [], []]
    full = _hunt(str(logs), folder / "now")
    assert len(json.loads(full.output)) == lines // 1000
    ratio = daily.cpu_seconds / full.cpu_seconds
    result = f"{daily.cpu_seconds:.1f} s of CPU, {ratio:.2f}× a full hunt's {full.cpu_seconds:.1f} s"
    yield Row(f"A daily pass over {LOGS} unchanged logs, after a new feed day", result, "under 0.5×", ratio < 0.5)
    share = _megabytes(folder / "now" / "cache" / "logs") / _megabytes(logs)
    result = f"{first.cpu_seconds:.1f} s of CPU, {first.peak_mb:.0f} MB; the index is {share:.0%} of their size"
    yield Row("  the first pass, which indexes them", result, "under 2 GB", first.peak_mb < 2000)


def _hunt(logs: str, home: Path, **variables: str) -> Cost:
    return run_ioclake("hunt", logs, "--format", "json", IOCLAKE_HOME=str(home), **variables)


def _quickest(costs: Iterable[Cost]) -> Cost:
    return min(costs, key=lambda cost: cost.cpu_seconds)


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.iterdir()) / 1e6
