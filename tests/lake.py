"""A warehouse for a test, filled through the product's own parts."""

import io
import json
import os
import re
import subprocess
import sys
import time
import uuid
from contextlib import redirect_stderr, redirect_stdout
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from unittest import mock

import msgspec
import pytest

from ioclake import calendar
from ioclake.catalog.suppressions import SUPPRESSION_LOG
from ioclake.catalog.views import open_views
from ioclake.curation.rules import rule_for
from ioclake.observables.kinds import recognise
from ioclake.quota import ledger
from ioclake.settings import Secret, Settings, as_variables
from ioclake.storage.logs import append
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.cli import main
from ioclake_pipelines.feeds.load import import_day, parse_day
from ioclake_pipelines.publish.indicators import publish_catalog, publish_indicators

COMMAND = [sys.executable, "-m", "ioclake_pipelines.cli"]
_PATHS = {
    "md5": "file:hashes.MD5",
    "sha1": "file:hashes.'SHA-1'",
    "sha256": "file:hashes.'SHA-256'",
    "sha512": "file:hashes.'SHA-512'",
    "url": "url:value",
    "domain": "domain-name:value",
    "ipv4": "ipv4-addr:value",
    "ipv6": "ipv6-addr:value",
}


def ago(count):
    return calendar.today() - timedelta(days=count)


def comparison(value):
    quoted = value.replace("\\", "\\\\").replace("'", "\\'")
    return f"{_PATHS[recognise(value).kind]} = '{quoted}'"


def indicator(pattern_or_value, **fields):
    pattern = pattern_or_value if pattern_or_value[0] in "[(" else f"[{comparison(pattern_or_value)}]"
    return {
        "type": "indicator",
        "spec_version": "2.1",
        "id": f"indicator--{uuid.UUID(bytes=uuid.uuid5(uuid.NAMESPACE_URL, pattern).bytes, version=4)}",
        "created": "2020-01-01T00:00:00.000Z",
        "modified": "2020-01-01T00:00:00.000Z",
        "valid_from": "2020-01-01T00:00:00Z",
        "pattern_type": "stix",
        "pattern": pattern,
    } | fields


def bundle(objects):
    return json.dumps({"type": "bundle", "id": f"bundle--{uuid.UUID(int=1, version=4)}", "objects": objects}).encode()


def wait_for(condition, seconds=120):
    """The condition's first true value. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005 if seconds <= 120 else 0.5)
    return value


class Lake:
    def __init__(self, home, log=None, create=True):
        self.home = home
        self.log = log or Path(f"{home}.log")
        self.settings = Settings(home=str(home))
        if create:
            self.warehouse = Warehouse.create(str(home))

    @cached_property
    def warehouse(self):
        return Warehouse.open(str(self.home))

    def configure(self, sim=None, **settings):
        """Change settings. With a simulator, point at it, with no pauses to speak of."""
        if sim:
            service = {"base_url": sim.url, "api_key": Secret(sim.api_key), "feed_token": Secret(sim.feed_token)}
            settings = service | {"backoff_seconds": 0.01, "rate_per_minute": 600_000} | settings
        self.settings = msgspec.structs.replace(self.settings, **settings)
        return self

    def load(self, day, objects, feed="url"):
        with self.warehouse.store.scratch.folder() as folder:
            (folder / "bundle.json").write_bytes(bundle(objects))
            import_day(self.warehouse, feed, day, folder / "bundle.json")
        record = parse_day(self.warehouse, feed, day)
        assert record.revision, record.problem
        return record

    def answer(self, api, value, body, at=None, outcome=ledger.Outcome.ANSWERED):
        at = at or calendar.now()
        question = ledger.Question(api.partition("_")[0], api, value, "indicator")
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        call = msgspec.structs.replace(question.call(at, outcome), http_status=200, body=data)
        ledger.settle(self.warehouse, ledger.reserve(self.warehouse, at.date(), [question]), [call])

    def suppress(self, value, reason):
        row = {**rule_for(recognise(value))._asdict(), "reason": reason, "suppressed": True}
        append(self.warehouse, SUPPRESSION_LOG, [row | {"recorded_at": calendar.now()}], "suppress")

    def publish_views(self):
        """All that the views read. `catalog.duckdb` and the open tables, which take far longer, stay behind."""
        publish_indicators(self.warehouse, self.settings)

    def publish(self):
        publish_catalog(self.warehouse, self.settings)

    def rows(self, sql, *parameters):
        with open_views(self.warehouse, self.settings, re.findall(r"\w+", sql)) as connection:
            return connection.execute(sql, parameters).fetchall()

    @property
    def environment(self):
        return os.environ | as_variables(self.settings)

    def cli(self, *arguments, input=None, variables=None):
        command, environment = [*COMMAND, *map(str, arguments)], self.environment | (variables or {})
        return subprocess.run(command, env=environment, input=input, capture_output=True, text=True, timeout=300)

    def call(self, *arguments):
        """Like `cli`, but in this process, which saves importing Dagster each time."""
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.dict(os.environ, self.environment),
            mock.patch.object(sys, "argv", ["ioclake", *map(str, arguments)]),
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code, out.getvalue(), err.getvalue())

    def feed_tables(self):
        """All that the feeds' packages decide."""
        views = ["listings", "stix_objects", "rejects", "_indicator_summary", "feed_days"]
        with open_views(self.warehouse, self.settings, views) as connection:
            return {view: connection.execute(f"FROM {view} ORDER BY ALL").fetchall() for view in views}

    def start(self, *arguments):
        """The command as a running process, in a group of its own, with its output in `log`."""
        with self.log.open("a") as log:
            command = [*COMMAND, *map(str, arguments)]
            return subprocess.Popen(command, env=self.environment, stdout=log, stderr=log, start_new_session=True)
