"""One more day on a long history, beside the release."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Cost, Row, run_python
from benchmarks.release import histories

DAYS, PER_DAY = 90, 100_000

# These run in either version, after its own benchmarks/history.py.
_HISTORY = "make_history(home, {days}, {per_day}, newest_age=2)"
_ONE_DAY = "add_day(Warehouse.open(str(home)), 1, {per_day})"
_FROM_ANY_DAY = """
assert "i - $count + 1" in _DAY
_DAY = _DAY.replace("i - $count + 1", "i - $count * (1 + i // 10 % {days}) + 1")
"""
_PUBLISH = """
for step in (publish_indicators, publish_catalog):
    step(Warehouse.open(str(home)), Settings(home=str(home)))
"""
_YESTERDAY = f"""
import os, runpy
os.environ["TEST_CLOCK_OFFSET"] = "-86400"
runpy.run_path({str(Path(__file__).parents[1] / "tests/clock/sitecustomize.py")!r})
"""
_REWRITING = "from ioclake_pipelines.publish.summary import layers; layers._MOST_SUPERSEDED = 0"
_AFRESH = """
from ioclake_pipelines.publish.days import SUMMARY
publish_catalog(Warehouse.open(str(home)), Settings(home=str(home)), first=lambda draft: draft.expire(SUMMARY))
"""


def run(folder: Path) -> Iterator[Row]:
    now, release = (_History(folder / name, *version) for name, version in histories(folder).items())

    then, cost = release.publish_day(), now.publish_day()
    ratio = cost.cpu_seconds / then.cpu_seconds
    yield Row(
        "Publishing one more day into 90 days × 100k values, with the open tables, against the release",
        _compared(cost, then),
        "1.25×, 30 s, 1.5 GB (aim 0.6×)",
        ratio <= 1.25 and cost.cpu_seconds <= 30 and cost.peak_mb <= 1500,
    )
    yield Row("The same, on a day that rewrites the largest layer", _compared(now.publish_day(_REWRITING), then))
    then, cost = release.publish_day(_FROM_ANY_DAY), now.publish_day(_FROM_ANY_DAY)
    yield Row(
        "The same, where the repeated values come from all 90 days",
        _compared(cost, then),
        "1.25×",
        cost.cpu_seconds <= 1.25 * then.cpu_seconds,
    )
    afresh = now.run(now.home, _AFRESH)
    yield Row("Summing that history afresh", f"{afresh.cpu_seconds:.0f} s of CPU, {afresh.peak_mb:.0f} MB")


class _History:
    """A long history, as one version of ioclake writes it."""

    def __init__(self, home: Path, module: str, variables: dict[str, str]) -> None:
        self.home, self._module, self._variables = home, module, variables
        self.run(home, _HISTORY)

    def run(self, home: Path, *code: str) -> Cost:
        steps = "\n".join(code).format(days=DAYS, per_day=PER_DAY)
        return run_python(["-c", f"{self._module}\nhome = Path({str(home)!r})\n{steps}"], **self._variables)

    def publish_day(self, before: str = "") -> Cost:
        """On a copy, by hard links: no file is ever changed in place."""
        copy = shutil.copytree(self.home, self.home.with_suffix(".copy"), copy_function=os.link)
        self.run(copy, _YESTERDAY, _PUBLISH)  # so that the one which is measured is the first of its day
        self.run(copy, before, _ONE_DAY)
        cost = self.run(copy, before, _PUBLISH)
        shutil.rmtree(copy)
        return cost


def _compared(cost: Cost, then: Cost) -> str:
    return (
        f"{cost.cpu_seconds / then.cpu_seconds:.2f}× ({cost.cpu_seconds:.1f} s of CPU against {then.cpu_seconds:.1f}), "
        f"{cost.peak_mb:.0f} MB"
    )
