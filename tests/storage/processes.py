"""Other processes that use a store."""

import subprocess
import sys
from contextlib import contextmanager

_OPENING = """
import sys
from ioclake.storage import open_store
store = open_store(sys.argv[1])
if not store.folder:
    store = type(store)(sys.argv[1], lease_seconds=float(sys.argv[2]))
"""


@contextmanager
def another_process(home, code, lease_seconds=2):
    """Run code that has the `store`, with pipes to talk to it."""
    command = [sys.executable, "-u", "-c", _OPENING + code, home, str(lease_seconds)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()
