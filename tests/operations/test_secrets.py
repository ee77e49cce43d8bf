"""A planted key, token and webhook address turn up nowhere, whatever fails."""

import subprocess
import sys
import zlib
from contextlib import suppress
from urllib.parse import quote_plus

import pyarrow.parquet as pq
import pytest

from ioclake.settings import Secret
from ioclake_pipelines.simulator import Simulator
from tests.lake import ago

MARK = "pLaNtEd"
KEY, TOKEN = f"{MARK}/key+with=&marks", f"{MARK}-feed-token"
FAULTS = ["echo_key", "redirect", "html", "reset", "cut_off", "stall", "server_error", "rate_limit", "bad_parameter"]
WITH_DEBUG_LOGGING = (
    "import logging; logging.basicConfig(level=logging.DEBUG); from ioclake_pipelines.cli import main; main()"
)


def contents(path):
    data = path.read_bytes()
    yield data
    if path.suffix == ".parquet":
        yield repr(pq.ParquetFile(path).read().to_pylist()).encode()
    # Dagster compresses its snapshots.
    start = -1
    while (start := data.find(b"\x78\x9c", start + 1)) >= 0:
        with suppress(zlib.error):
            yield zlib.decompressobj().decompress(data[start:])


@pytest.mark.system
def test_no_secret_reaches_output_the_warehouse_or_dagster(lake):
    def run(*arguments):
        command = [sys.executable, "-c", WITH_DEBUG_LOGGING, *map(str, arguments)]
        done = subprocess.run(command, env=lake.environment, capture_output=True, text=True)
        return done.stdout + done.stderr

    with Simulator(per_day=12, api_key=KEY, feed_token=TOKEN) as sim, Simulator() as elsewhere:
        for age, fault in enumerate(FAULTS, 2):
            options = {"location": elsewhere.url} if fault == "redirect" else {}
            sim.fail(fault, "hash_feed", ago(age), **options)
            sim.fail(fault, "url", times=1, **options)
        sim.fail("redirect", "domain", times=1, location="http://[broken")
        sim.fail("echo_key_in_answer", "url")
        sim.fail("echo_key_in_answer", "file")
        lake.configure(sim, timeout_seconds=0.5, webhook_url=Secret(f"{sim.url}/hook/{MARK}"), budget_url=30)
        output = run("run", "--from", ago(10)) + run("doctor")
        assert elsewhere.count() == 0
        assert any(quote_plus(KEY) in request.target for request in sim.requests)
        lake.configure(api_key=Secret(f"{MARK}-wrong-key"))
        output += run("enrich", "a.example")
    output += run("enrich", "a.example")  # nothing listens now

    for provoked in ("apikey=[redacted]", "Bearer [redacted]", "refused the key", "cannot be reached", "not delivered"):
        assert provoked in output
    assert lake.rows("SELECT DISTINCT file_name FROM file_reports") == [("[redacted]",)]
    assert MARK not in output
    files = [path for path in lake.home.rglob("*") if path.is_file()]
    assert {".parquet", ".json", ".duckdb"} <= {path.suffix for path in files}
    assert [path for path in files if any(MARK.encode() in data for data in contents(path))] == []
