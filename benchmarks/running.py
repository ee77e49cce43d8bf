"""`ioclake run` over the whole window and for one more day, beside the last release and a plain DuckDB script."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import TURNS, Cost, Row, run_ioclake, run_python, service_variables
from benchmarks.release import install_release
from ioclake import calendar
from ioclake.sources.feeds import FEEDS
from ioclake_pipelines.simulator import Simulator
from ioclake_pipelines.simulator.packages import bundle, zipped
from ioclake_pipelines.simulator.world import World

PER_DAY = 10_000
_MEASURES = (
    (f"`run` over the window, at {PER_DAY:,} a day", 0.75, 0.5),
    ("One more day into that, with 400 queries", 0.65, 0.4),
)


def run(folder: Path) -> Iterator[Row]:
    release = install_release(folder / "release")
    *window, yesterday = map(str, calendar.between(calendar.window_start(), calendar.yesterday()))
    with Simulator(per_day=PER_DAY // 2) as simulator:
        simulator.no_data_share = 0  # the release fails a run over a URL that the service cannot fetch
        for day in calendar.between(calendar.window_start(), calendar.yesterday()):  # made once, for three readers
            for feed in FEEDS:
                simulator.packages[feed, day] = zipped(feed, day, bundle(World(0), feed, day, PER_DAY // 2))

        def side(name: str, **variables: str) -> tuple[Cost, Cost]:
            """The day's quota is left for the second run, so that it does all that a daily run does."""
            shutil.rmtree(home := folder / name, ignore_errors=True)
            if name == "plain":
                script = [str(Path(__file__).with_name("plain.py")), str(home), simulator.url, simulator.feed_token]
                return run_python([*script, *window]), run_python([*script, yesterday])
            variables |= service_variables(simulator, home)
            return run_ioclake("run", "--to", window[-1], "--no-enrich", **variables), run_ioclake("run", **variables)

        turns = [(side("then", **release), side("now"), side("plain")) for _ in range(TURNS)]
    for place, (measure, must, aim) in enumerate(_MEASURES):
        then, now, plain = (min(costs[place] for costs in one).cpu_seconds for one in zip(*turns, strict=True))
        yield Row(
            f"{measure}, against the release",
            f"{now / then:.2f}× ({now:.1f} s of CPU against {then:.1f}); the plain script {plain / then:.2f}×",
            f"{must}× (aim {aim}×)",
            now / then <= must,
        )
