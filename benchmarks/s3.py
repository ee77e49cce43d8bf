"""How many requests reach S3, counted in the log of moto's server, for a warehouse of 95 days."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.age import answered_hash
from benchmarks.measure import Row, run_ioclake, run_python, service_variables
from ioclake import calendar
from ioclake_pipelines.simulator import Simulator
from tests.cluster.servers import BUCKET, s3_server

DAYS = 95
_COMMAND = ["-m", "ioclake_pipelines.cli"]


def run(folder: Path) -> Iterator[Row]:
    home = f"s3://{BUCKET}/lake"

    def requests() -> Counter[str]:
        return Counter(re.findall(r"([A-Z]+) /\S* HTTP/1", (folder / "s3.log").read_text()))

    with s3_server(folder, seaweed=False) as variables, Simulator(per_day=20) as simulator:
        variables |= service_variables(simulator, home) | {"DAGSTER_HOME": str(folder)}
        run_python(["-m", "benchmarks.age", home, str(DAYS)], **variables)
        run_ioclake("run", "--to", str(calendar.yesterday() - calendar.ONE_DAY), "--no-enrich", **variables)
        for measure, arguments, must, aim in (
            (f"a daily run at {DAYS} days", [*_COMMAND, "run"], 800, 300),
            ("`connect()`", ["-c", "import ioclake; ioclake.connect()"], 40, 15),
            ("a `lookup`", [*_COMMAND, "lookup", answered_hash()], 40, 15),
        ):
            before = requests()
            run_python(arguments, **variables)
            made = requests() - before
            methods = ", ".join(f"{count} {method}" for method, count in made.most_common())
            total = made.total()
            yield Row(f"S3 requests for {measure}", f"{total} ({methods})", f"{must} (aim {aim})", 0 < total <= must)
