"""What the benchmarks share: a measured child process, and a row of results."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ioclake_pipelines.simulator import Simulator

TURNS = 3


class Row(NamedTuple):
    measure: str
    result: str
    target: str = "none"
    met: bool = True


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_mb: float
    output: str


def run_python(arguments: Sequence[str], **variables: str) -> Cost:
    """Run this Python with the arguments, in a process of its own, so that peak memory is that work's alone."""
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], env=os.environ | variables, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def best_of_turns(*sides: Callable[[int], Cost]) -> list[Cost]:
    """Each side's least cost. They take turns, and are told which turn it is, so that a busy moment decides nothing."""
    return [min(costs) for costs in zip(*([side(turn) for side in sides] for turn in range(TURNS)), strict=True)]


def service_variables(simulator: "Simulator", home: Path | str) -> dict[str, str]:
    """The settings under which today's code, or the release, fills this warehouse from the simulator."""
    return {
        "IOCLAKE_HOME": str(home),
        "IOCLAKE_BASE_URL": simulator.url,
        "IOCLAKE_API_KEY": simulator.api_key,
        "IOCLAKE_FEED_DATE_PARAMETER": "time",
        "IOCLAKE_RATE_PER_MINUTE": "60000",
    }


def run_ioclake(*arguments: str, **variables: str) -> Cost:
    return run_python(["-m", "ioclake_pipelines.cli", *arguments], **variables)
