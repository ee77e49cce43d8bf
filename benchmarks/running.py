"""`ioclake run` over the whole window and for one more day, beside the last release and a plain DuckDB script."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, run_ioclake, run_python, service_variables
from benchmarks.release import install_release
from ioclake import calendar
from ioclake.sources.feeds import FEEDS
from ioclake_pipelines.simulator import Simulator
from ioclake_pipelines.simulator.packages import bundle, zipped
from ioclake_pipelines.simulator.world import World

PER_DAY = 10_000


def run(folder: Path) -> Iterator[Row]:
    release = install_release(folder / "release")
    *window, yesterday = map(str, calendar.between(calendar.window_start(), calendar.yesterday()))
    with Simulator(per_day=PER_DAY // 2) as simulator:
        simulator.no_data_share = 0  # the release fails a run over a URL that the service cannot fetch
        for day in calendar.between(calendar.window_start(), calendar.yesterday()):  # made once, for three readers
            for feed in FEEDS:
                simulator.packages[feed, day] = zipped(feed, day, bundle(World(0), feed, day, PER_DAY // 2))
        # The day's quota is left for the second run, so that it does all that a daily run does.
        for measure, days, options, must, aim in (
            (f"`run` over the window, at {PER_DAY:,} a day", window, ["--to", window[-1], "--no-enrich"], 0.75, 0.5),
            ("One more day into that, with 400 queries", [yesterday], [], 0.65, 0.4),
        ):
            then, now = (
                run_ioclake("run", *options, **service_variables(simulator, folder / name), **variables).cpu_seconds
                for name, variables in (("then", release), ("now", {}))
            )
            script = [str(Path(__file__).with_name("plain.py")), str(folder / "plain"), simulator.url]
            plain = run_python([*script, simulator.feed_token, *days]).cpu_seconds
            yield Row(
                f"{measure}, against the release",
                f"{now / then:.2f}× ({now:.1f} s of CPU against {then:.1f}); the plain script {plain / then:.2f}×",
                f"{must}× (aim {aim}×)",
                now / then <= must,
            )
