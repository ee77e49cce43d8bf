"""Exports of one and of two million indicators: the time, whether memory stays flat, and what an allowlist costs."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from ipaddress import ip_network
from multiprocessing import get_context
from pathlib import Path

from benchmarks.history import make_history
from benchmarks.measure import Cost, Row, run_ioclake, run_python
from ioclake.catalog.views import connect
from ioclake.exports import FORMATS

# A tenth of each day's values are repeats. None has expired after 20 days.
_PER_DAY = 112_000
_DAYS = (10, 20)
# Memory grows until the sort starts to go to disk, then stays there.
_MAX_MB = 500
_ENTRIES = 100_000
_MAX_SLOWDOWN = 1.5
# The two warehouses take turns, so that a busy moment falls on both.
_LOOKUPS = """
import statistics, sys, time, ioclake
connections = [ioclake.connect(home) for home in sys.argv[2:]]
query = "SELECT value FROM indicators WHERE kind = ? ORDER BY md5(value) LIMIT 21"
costs = {connection: [] for connection in connections}
for value in connections[0].execute(query, [sys.argv[1]]).fetchall():
    for connection in connections:
        started = time.process_time()
        assert connection.execute("FROM lookup(?)", value).fetchall()
        costs[connection].append(time.process_time() - started)
print(*map(statistics.median, costs.values()))
"""


def run(folder: Path) -> Iterator[Row]:
    homes = [folder / f"lake-{days}" for days in _DAYS]
    # In a process of its own: a child's peak memory starts at its parent's.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        sizes = list(pool.map(_make, homes, _DAYS))
    # This history has no domain for rpz.
    for format in (format for format in FORMATS if format != "rpz"):
        one, two = (_export(home, format) for home in homes)
        yield Row(
            f"Export {sizes[0]:,} indicators as {format}",
            f"{one.wall_seconds:.1f} s, {one.cpu_seconds:.1f} CPU s, {one.peak_mb:.0f} MB; "
            f"{two.peak_mb:.0f} MB for {sizes[1]:,}",
            f"under {_MAX_MB} MB at both sizes",
            max(one.peak_mb, two.peak_mb) < _MAX_MB,
        )
    costs = [_export(home, "csv", "--state", str(folder / "state")) for home in homes]
    yield Row(
        f"Export csv with --state: {sizes[0]:,} indicators, then the changes that make {sizes[1]:,}",
        "; ".join(f"{cost.cpu_seconds:.1f} CPU s, {cost.peak_mb:.0f} MB" for cost in costs),
    )
    yield from _with_an_allowlist(homes[0], folder / "allowlist.txt")


def _export(home: Path, format: str, *options: str) -> Cost:
    out = home.with_name("out")
    cost = run_ioclake("export", format, "--out", str(out / format), *options, IOCLAKE_HOME=str(home))
    shutil.rmtree(out)
    return cost


def _with_an_allowlist(home: Path, allowlist: Path) -> Iterator[Row]:
    without = shutil.copytree(home, home.with_name("without"))
    # A fifth of each sort. The wildcards and the SHA-256s are of the history's own hosts and files.
    with allowlist.open("w", encoding="utf-8") as file:
        for n in range(_ENTRIES // 5):
            sha256 = hashlib.sha256(str(1000 * _PER_DAY - 1 - n).encode()).hexdigest()
            network = ip_network((2**29 + (n << 12), 20 + n % 11))
            file.write(f"www.partner{n}.example\n*.h{n}.example\n{network}\n{sha256}\n{sha256[:32]}\n")
    cost = run_ioclake("suppress", "--from", str(allowlist), IOCLAKE_HOME=str(home))
    query = "SELECT count(*) FROM indicators WHERE suppressed"
    covered = int(run_ioclake("sql", query, "--format", "csv", IOCLAKE_HOME=str(home)).output.split()[-1])
    yield Row(
        f"Suppress a list of {_ENTRIES:,} entries, which cover {covered:,} indicators",
        f"{cost.cpu_seconds:.1f} CPU s, {cost.peak_mb:.0f} MB",
        "covers some",
        covered > 0,
    )
    for measure, (before, after) in _reading_costs([without, home]):
        yield Row(
            f"With that list, {measure}",
            f"{after / before:.2f} times as long ({after:.3f} CPU s against {before:.3f})",
            f"at most {_MAX_SLOWDOWN} times",
            after <= before * _MAX_SLOWDOWN,
        )


def _reading_costs(homes: list[Path]) -> Iterator[tuple[str, list[float]]]:
    """Each measure, with its CPU time on each warehouse."""
    for kind in ("sha256", "url"):
        medians = run_python(["-c", _LOOKUPS, kind, *map(str, homes)]).output.split()
        yield f"`lookup()` of a {kind}", list(map(float, medians))
    commands: dict[str, Callable[[Path], Cost]] = {
        "`ioclake lookup`": lambda home: run_ioclake("lookup", "h7.example", IOCLAKE_HOME=str(home)),
        "`ioclake export list`": lambda home: _export(home, "list"),
    }
    for measure, command in commands.items():
        rounds = [[command(home).cpu_seconds for home in homes] for _ in range(3)]
        yield measure, [min(costs) for costs in zip(*rounds, strict=True)]


def _make(home: Path, days: int) -> int:
    make_history(home, days, _PER_DAY)
    with connect(home) as connection:
        return len(connection.sql("FROM indicators ANTI JOIN withheld USING (kind, value)"))
