"""`python -m benchmarks [NAME...]` prints a Markdown table, and exits with 1 if a target is missed."""

import importlib
import multiprocessing
import sys
import tempfile
from pathlib import Path

NAMES = (
    "running",
    "reading",
    "importing",
    "publishing",
    "growth",
    "age",
    "s3",
    "enriching",
    "querying",
    "hunting",
    "exporting",
    "backfill",
)


def print_rows(name: str) -> None:
    missed = False
    with tempfile.TemporaryDirectory(prefix="ioclake-bench-") as folder:
        for row in importlib.import_module(f"benchmarks.{name}").run(Path(folder)):
            print(f"| {row.measure} | {row.result} | {row.target}{'' if row.met else ' (missed)'} |", flush=True)
            missed |= not row.met
    sys.exit(missed)


if __name__ == "__main__":
    print("| Measure | Result | Target |\n|---|---|---|", flush=True)
    statuses = []
    for name in sys.argv[1:] or NAMES:
        # A process each: on Linux a child's peak memory starts at its parent's.
        process = multiprocessing.get_context("fork").Process(target=print_rows, args=[name])
        process.start()
        process.join()
        statuses.append(process.exitcode)
    sys.exit(any(statuses))
