"""`ioclake run` over the whole window and for one more day, beside the last release and a plain DuckDB script."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import TURNS, Cost, Row, best_of_turns, run_ioclake, run_python, service_variables
from benchmarks.release import install_release
from ioclake import calendar
from ioclake.settings import variable
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.sources.feeds import FEEDS
from ioclake_pipelines.simulator import Simulator
from ioclake_pipelines.simulator.packages import bundle, zipped
from ioclake_pipelines.simulator.world import World

PER_DAY = 10_000


def run(folder: Path) -> Iterator[Row]:
    release = install_release(folder / "release")
    days = calendar.between(calendar.window_start(), calendar.yesterday())
    # The newest days and the quota are left for the daily runs, so that each does all that a daily run does.
    window, newest = list(map(str, days[:-TURNS])), list(map(str, days[-TURNS:]))
    with Simulator(per_day=PER_DAY // 2) as simulator:
        simulator.no_data_share = 0  # the release fails a run over a URL that the service cannot fetch
        for day in days:  # made once, for three readers
            for feed in FEEDS:
                simulator.packages[feed, day] = zipped(feed, day, bundle(World(0), feed, day, PER_DAY // 2))

        def side(name: str, daily: bool, turn: int) -> Cost:
            home, wanted = folder / name, [newest[turn]] if daily else window
            if not daily:
                shutil.rmtree(home, ignore_errors=True)
            if name == "plain":
                script = str(Path(__file__).with_name("plain.py"))
                return run_python([script, str(home), simulator.url, simulator.feed_token, *wanted])
            variables = service_variables(simulator, home) | (release if name == "then" else {})
            variables |= {variable(one.budget_setting): str(100 * (turn + 1)) for one in ENDPOINTS.values()}
            return run_ioclake("run", "--to", wanted[-1], *["--no-enrich"] * (not daily), **variables)

        for measure, daily, must, aim in (
            (f"`run` over the window, at {PER_DAY:,} a day", False, 0.75, 0.5),
            ("One more day into that, with a day's queries", True, 0.65, 0.4),
        ):
            sides = (partial(side, name, daily) for name in ("then", "now", "plain"))
            then, now, plain = (cost.cpu_seconds for cost in best_of_turns(*sides))
            yield Row(
                f"{measure}, against the release",
                f"{now / then:.2f}× ({now:.1f} s of CPU against {then:.1f}); the plain script {plain / then:.2f}×",
                f"{must}× (aim {aim}×)",
                now / then <= must,
            )
