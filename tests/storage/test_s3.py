"""What only S3 can get wrong."""

import os
import shutil
import signal
import socket
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from botocore.awsrequest import AWSResponse

import ioclake
from ioclake.catalog.suppressions import SUPPRESSION_LOG
from ioclake.errors import IoclakeError, UsageError
from ioclake.storage import open_store
from ioclake.storage.logs import append
from ioclake.storage.warehouse import Warehouse
from tests.lake import Lake
from tests.storage.processes import another_process

pytestmark = pytest.mark.system


def test_a_listing_goes_past_one_page(s3_home):
    store, keys = open_store(s3_home), [f"raw/{number:04}" for number in range(1005)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: store.write(key, b""), keys))
    assert [entry.key for entry in store.list("raw/")] == keys


def test_a_live_holder_keeps_its_lock_for_many_leases(s3_home):
    code = "import time\nwith store.lock('a'): print('held'); time.sleep(7); store.write('commits/a', b'done')"
    store = open_store(s3_home)
    with another_process(s3_home, code, lease_seconds=3) as holder:
        assert holder.stdout.readline() == "held\n"
        with store.lock("a"):
            assert store.read("commits/a") == b"done"


@pytest.mark.parametrize(
    "action",
    [
        "stop(); store.write('commits/a', b'stale')",
        "stop(); store.write('raw/a', b'stale')",
        "stop(); store.delete('commits/a')",
        # The worst moment: every check has passed, and the write is about to leave.
        "events.register('before-parameter-build.s3.PutObject', stop_at_commit); store.write('commits/a', b'stale')",
    ],
)
def test_a_holder_that_was_paused_too_long_changes_nothing(s3_home, action):
    code = f"""
import os, signal
from ioclake.storage.lease import LockLost
events = store._bucket._client.meta.events
def stop(): os.kill(os.getpid(), signal.SIGSTOP)
def stop_at_commit(params, **_):
    if params["Key"].endswith("commits/a"): stop()
with store.lock("a"):
    try: {action}
    except LockLost: print("lost")
"""
    store = open_store(s3_home)
    store.write("commits/a", b"old")
    with another_process(s3_home, code, lease_seconds=1) as holder:
        os.waitid(os.P_PID, holder.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        with store.lock("a"):
            store.write("commits/a", b"newer")
            holder.send_signal(signal.SIGCONT)
            assert holder.communicate(timeout=60)[0] == "lost\n"
            store.write("commits/b", b"the lock is still ours")
    assert (store.read("commits/a"), list(store.list("raw/"))) == (b"newer", [])


def test_a_write_that_is_sent_twice_counts_as_made(s3_home):
    store = open_store(s3_home)
    # As boto3 does when a reply is lost.
    store._bucket._client.meta.events.register(
        "needs-retry.s3.PutObject", lambda attempts, **_: 0 if attempts == 1 else None
    )
    with store.lock("a"):
        store.write("commits/a", b"one")
        store.write("commits/a", b"two")
    assert store.read("commits/a") == b"two"


@pytest.mark.parametrize("honoured", ["", "If-None-Match", "If-Match"])
def test_a_server_that_ignores_a_condition_is_refused(s3_home, monkeypatch, honoured):
    class Careless(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_PUT(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            body = b"<Error><Code>PreconditionFailed</Code></Error>" if honoured in self.headers else b""
            self.send_response(412 if body else 200)
            for name, value in {"ETag": '"1"', "Content-Length": len(body), "Connection": "close"}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Careless) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{server.server_port}")
        with pytest.raises(UsageError, match="does not honour conditional writes"), open_store(s3_home).lock("a"):
            pass
        server.shutdown()


def test_a_conflict_with_a_write_under_way_is_tried_again(s3_home):
    store, conflicts = open_store(s3_home), [1, 2]

    def conflict(request, **_):
        if request.url.endswith("commits/a") and conflicts and conflicts.pop():
            body = b"<Error><Code>ConditionalRequestConflict</Code></Error>"
            return AWSResponse(request.url, 409, {}, SimpleNamespace(stream=lambda: [body]))
        return None

    store._bucket._client.meta.events.register("before-send.s3.PutObject", conflict)
    with store.lock("a"):
        store.write("commits/a", b"one")
    assert (store.read("commits/a"), conflicts) == (b"one", [])


@pytest.mark.parametrize("setting", ["", "when_supported"])
def test_checksums_are_sent_if_the_user_asks(s3_home, monkeypatch, setting):
    if setting:
        monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", setting)
    store, headers = open_store(s3_home), []
    store._bucket._client.meta.events.register(
        "before-send.s3.PutObject", lambda request, **_: headers.extend(request.headers)
    )
    store.write("raw/a", b"one")
    assert any("checksum" in name.lower() for name in headers) == bool(setting)


def test_duckdb_reads_across_blocks_and_a_changed_object_is_refused(s3_home, monkeypatch):
    monkeypatch.setattr("ioclake.storage.s3_files._BLOCK_BYTES", 1000)
    lake, values = Lake(s3_home, log="log"), [f"{number:x}.example" for number in range(0, 1 << 60, 1 << 51)]
    append(lake.warehouse, SUPPRESSION_LOG, [{"value": value} for value in values])
    assert lake.rows("SELECT value FROM suppression_history") == [(value,) for value in values]
    (key,) = lake.warehouse.published()[SUPPRESSION_LOG.name]
    lake.warehouse.store.write(key, lake.warehouse.store.read(key).replace(b"value", b"walue"))
    with pytest.raises(IoclakeError, match="is damaged"):
        ioclake.connect(s3_home)


def test_a_missing_bucket_is_named(s3_home):
    with pytest.raises(UsageError, match="There is no bucket absent"):
        Warehouse.create("s3://absent/lake")


def test_missing_credentials_are_named(s3_home, monkeypatch):
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(UsageError, match="AWS_SECRET_ACCESS_KEY"):
        Warehouse.open(s3_home)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(UsageError, match="There are no credentials"):
        Warehouse.open(s3_home)


@pytest.mark.skipif(not shutil.which("weed"), reason="moto accepts any credentials")
@pytest.mark.parametrize("name", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
def test_wrong_credentials_are_named_but_not_shown(s3_home, monkeypatch, name):
    planted = f"wrong{time.time_ns()}"
    monkeypatch.setenv(name, planted)
    with pytest.raises(UsageError, match="denies access") as caught:
        Warehouse.open(s3_home)
    assert planted not in "".join(traceback.format_exception(caught.value))


def test_an_unreachable_server_is_named(s3_home, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        with pytest.raises(IoclakeError, match=r"127\.0\.0\.1:\d+ cannot be reached"):
            Warehouse.open(s3_home)


@pytest.mark.parametrize("address", ["s3://", "s3:///lake", "s3://a//b", "s3://a/../b", "s3://key:hunter2@a/b"])
def test_a_malformed_address_is_refused_without_being_repeated(s3_home, address):
    with pytest.raises(UsageError, match="must look like s3://bucket/prefix") as caught:
        open_store(address)
    assert "hunter2" not in str(caught.value)
