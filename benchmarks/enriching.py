"""How much of the allowed rate `ioclake enrich` uses, as the simulator sees it."""

from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, run_ioclake
from ioclake import calendar
from ioclake_pipelines.simulator import Simulator

RATE = 3000


def run(folder: Path) -> Iterator[Row]:
    with Simulator(per_day=3000) as simulator:
        variables = {
            "IOCLAKE_HOME": str(folder / "home"),
            "IOCLAKE_BASE_URL": simulator.url,
            "IOCLAKE_API_KEY": simulator.api_key,
            "IOCLAKE_RATE_PER_MINUTE": str(RATE),
            "IOCLAKE_BUDGET_FILE": "2000",
            "IOCLAKE_BUDGET_URL": "2000",
            "IOCLAKE_BUDGET_DOMAIN": "0",
            "IOCLAKE_BUDGET_IP": "0",
        }
        run_ioclake("run", "--from", str(calendar.yesterday()), "--no-enrich", **variables)
        simulator.requests.clear()
        simulator.latency = 0.1
        run_ioclake("enrich", **variables)
        times = sorted(request.at for request in simulator.requests)
    share = (len(times) - 1) / (times[-1] - times[0]) * 60 / RATE
    busiest = max(bisect_left(times, start + 60) - place for place, start in enumerate(times))
    measure = f"{len(times):,} queries at 100 ms latency, against the {RATE:,} a minute allowed"
    yield Row(measure, f"{share:.1%}", "90%", share >= 0.9)
    yield Row("Their busiest minute", f"{busiest:,}", f"at most {RATE:,}", busiest <= RATE)
