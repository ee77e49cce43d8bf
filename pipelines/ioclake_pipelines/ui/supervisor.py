"""A small program that keeps servers running until its standard input closes, or one of them ends.

The kernel closes that pipe however `ioclake ui` dies, so not even `kill -9` leaves servers behind.
"""

import fcntl
import json
import os
import select
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_SECONDS_TO_END = 20


def supervise(commands: dict[str, list[str]]) -> None:
    children: list[subprocess.Popen[bytes]] = []
    try:
        for command in commands.values():
            # A group each, so that their code servers and runs can be ended with them.
            children.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True))
        while not select.select([sys.stdin], [], [], 0.2)[0]:
            for name, child in zip(commands, children, strict=True):
                if child.poll() is not None:
                    sys.exit(f"{name} ended with status {child.returncode}.")
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for child in children:
            child.terminate()
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(_SECONDS_TO_END)
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with Path(sys.argv[1]).open("a") as lock:  # the next start waits for it
        fcntl.flock(lock, fcntl.LOCK_EX)
        supervise(json.loads(sys.argv[2]))
