"""`ioclake ui` as a test's child, and its GraphQL API."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import dagster as dg
import requests

from ioclake_pipelines.assets.instance import UNFINISHED
from tests.cluster.servers import free_ports
from tests.lake import wait_for

SELECTOR = {"repositoryLocationName": "ioclake", "repositoryName": "__repository__"}


def graphql(url, query, **variables):
    answer = requests.post(f"{url}/graphql", json={"query": query, "variables": variables}, timeout=120).json()
    assert "errors" not in answer, answer
    return answer["data"]


def descendants(pid):
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()
    return [found for child in map(int, children) for found in (child, *descendants(child))]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


def is_idle(instance):
    return not instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))


@contextmanager
def serving(lake, ending=signal.SIGTERM):
    """Yields the UI's address. At the end it must stop on the signal, and leave no process behind."""
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"
    process = lake.start("ui", "--port", port)

    def answers():
        assert process.poll() is None, lake.log.read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/server_info", timeout=60).ok

    try:
        wait_for(answers, 300)
        yield url
    finally:
        family = descendants(process.pid)
        process.send_signal(ending)
        status = process.wait(120)
        left = [pid for pid in family if is_running(pid)]
        for pid in left:
            os.kill(pid, signal.SIGKILL)
    assert (status, left) == (0, []), lake.log.read_text()
