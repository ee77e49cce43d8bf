"""`python -m benchmarks [NAME...]` prints a Markdown table, and exits with 1 if a target is missed."""

import importlib
import sys
import tempfile
from pathlib import Path

NAMES = ("reading", "publishing", "enriching", "querying", "exporting")

missed = False
print("| Measure | Result | Target |\n|---|---|---|")
for name in sys.argv[1:] or NAMES:
    with tempfile.TemporaryDirectory(prefix="ioclake-bench-") as folder:
        for row in importlib.import_module(f"benchmarks.{name}").run(Path(folder)):
            print(f"| {row.measure} | {row.result} | {row.target}{'' if row.met else ' (missed)'} |", flush=True)
            missed |= not row.met
sys.exit(missed)
