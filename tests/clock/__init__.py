"""Every test session starts at the same moment, so no test depends on the real date or meets midnight.

The clock runs on from there: in Python, in DuckDB, and in each Python process that a test starts.
"""

import os
import runpy
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

START = datetime(2026, 12, 27, 12, tzinfo=UTC)
_FOLDER = Path(__file__).parent


def start():
    if "TEST_CLOCK_OFFSET" not in os.environ:  # else this is a worker, which has inherited the clock
        os.environ |= {"TEST_CLOCK_OFFSET": str(START.timestamp() - time.time())} | python_path(_FOLDER)
        runpy.run_path(str(_FOLDER / "sitecustomize.py"))


@contextmanager
def moved(days):
    """So many days later, in Python and in each DuckDB connection that is then made."""
    import time_machine

    offset = {"TEST_CLOCK_OFFSET": str(float(os.environ["TEST_CLOCK_OFFSET"]) + days * 86400)}
    with mock.patch.dict(os.environ, offset), time_machine.travel(time.time() + days * 86400):
        yield


def python_path(*folders):
    """The variable that puts these folders first for a child process. It keeps the clock, which is on the path too."""
    return {"PYTHONPATH": os.pathsep.join(map(str, filter(None, [*folders, os.environ.get("PYTHONPATH")])))}
