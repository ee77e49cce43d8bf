"""`ioclake enrich`: how much of the allowed rate it uses, and its memory when answers are large."""

import shutil
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, run_ioclake
from ioclake import calendar
from ioclake_pipelines.simulator import Simulator

RATE = 3000
LARGE_ANSWERS = (90, 900)


def run(folder: Path) -> Iterator[Row]:
    yield from rate(folder)
    yield from large_answers(folder)


def rate(folder: Path) -> Iterator[Row]:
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


def large_answers(folder: Path) -> Iterator[Row]:
    """The whole command: asking, storing, reading and publishing."""
    for count in LARGE_ANSWERS:
        home = folder / f"large-{count}"
        with Simulator(per_day=2 * count) as simulator:
            variables = {
                "IOCLAKE_HOME": str(home),
                "IOCLAKE_BASE_URL": simulator.url,
                "IOCLAKE_API_KEY": simulator.api_key,
                "IOCLAKE_RATE_PER_MINUTE": "60000",
                "IOCLAKE_RESERVE_SHARE": "0",
                "IOCLAKE_BUDGET_FILE": str(count),
                "IOCLAKE_BUDGET_URL": "0",
            }
            run_ioclake("run", "--from", str(calendar.yesterday()), "--no-enrich", **variables)
            simulator.no_data_share = 0
            simulator.fail("large_answer", "file", size=4_000_000)
            peak = run_ioclake("enrich", **variables).peak_mb
        query = "SELECT count(*) FROM file_report_history WHERE len(strings['pcap']) > 100000"
        whole = int(run_ioclake("sql", query, "--format", "csv", **variables).output.split()[-1])
        shutil.rmtree(home)
        result = f"{peak:,.0f} MB" + f" (only {whole} reports)" * (whole != count)
        yield Row(
            f"Peak memory for {count} file answers of 4 MB", result, "under 1,200 MB", peak < 1200 and whole == count
        )
