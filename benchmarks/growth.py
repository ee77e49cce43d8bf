"""What a small change costs in a warehouse of four million indicators, against one of 400,000."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import TURNS, Cost, Row, best_of_turns, run_ioclake, run_python
from benchmarks.packages import write_package
from ioclake import calendar

# A tenth of each day's values are repeats.
_HISTORY = "import sys; from benchmarks.history import *; make_history(Path(sys.argv[1]), 40, int(sys.argv[2]), 2)"
_PER_DAY = (11_100, 111_000)


def run(folder: Path) -> Iterator[Row]:
    write_package(folder / "more.zip", 10_000)
    values = {}
    for per_day in _PER_DAY:
        run_python(["-c", _HISTORY, home := str(folder / str(per_day)), str(per_day)])
        listed = f"SELECT value FROM listings WHERE kind = 'url' LIMIT {TURNS}"
        values[home] = run_ioclake("sql", listed, "--format", "csv", IOCLAKE_HOME=home).output.split()[1:]

    def suppress(home: str, turn: int) -> Cost:
        return run_ioclake("suppress", values[home][turn], "--reason", "ours", IOCLAKE_HOME=home)

    suppressing = [cost.cpu_seconds for cost in best_of_turns(*(partial(suppress, home) for home in values))]
    more = ["import", str(folder / "more.zip"), "--feed", "hash", "--date", str(calendar.yesterday())]
    importing = [run_ioclake(*more, IOCLAKE_HOME=home).cpu_seconds for home in values]
    for measure, (small, large), must, aim in (
        ("One `suppress`", suppressing, 1.3, 1.1),
        ("Importing 10,000 more", importing, 2, 1.2),
    ):
        yield Row(
            f"{measure} at 4M indicators, against 400,000",
            f"{large / small:.2f}× ({large:.1f} s of CPU against {small:.1f})",
            f"{must}× (aim {aim}×)",
            large / small <= must,
        )
