"""Warehouses that the real releases wrote, met by today's code."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

import ioclake
from ioclake.catalog.indicators.tlp import TLP_2_IDS
from ioclake.catalog.recipes import is_outdated
from ioclake.storage.scratch import file_lock
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.simulator import Simulator
from tests.lake import Lake, ago, bundle, indicator
from tests.operations.test_faults import KILLED_AT
from tests.publish.checks import assert_open_tables_are_right, flip
from tests.publish.conftest import SMALL

pytestmark = pytest.mark.system

# Columns that the first release had, with values that no later reader has changed.
QUERIES = [
    "SELECT feed, feed_date, kind, value, stix_id FROM listings",
    "SELECT feed, feed_date, stix_id, object FROM stix_objects",
    "SELECT kind, value, first_seen, active, verdict, suppressed FROM indicators",
    "SELECT called_at, endpoint, value, outcome FROM api_calls",
    "SELECT sha256, verdict, answer_id FROM file_reports",
    "SELECT source, relation, target FROM relations",
    "SELECT value, reason, recorded_at FROM suppressions",
    "SELECT feed, feed_date, status, listings FROM feed_days",
]
RED = "SELECT value FROM indicators WHERE tlp = 'red'"


def answers(connection):
    with connection:
        return [connection.execute(f"FROM ({query}) ORDER BY ALL").fetchall() for query in QUERIES]


def from_catalog(home):
    return answers(duckdb.connect(home / "catalog.duckdb", read_only=True))


def raw(store):
    return {entry.key: entry.version for entry in store.list("raw/") if entry.key != "raw/warehouse.json"}


def fill(lake, folder, variables):
    marked = indicator("red.example", object_marking_refs=[TLP_2_IDS["red"]])
    (folder / "old.json").write_bytes(bundle([indicator("ours.example"), indicator("old.example"), marked]))
    with Simulator(per_day=12) as sim:
        for command in (
            ["import", folder / "old.json", "--feed", "url", "--date", ago(100)],
            ["run", "--from", ago(2)],
            ["suppress", "ours.example", "--reason", "ours"],
        ):
            done = lake.configure(sim, **SMALL).cli(*command, variables=variables)
            assert done.returncode == 0, done.stderr


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request, releases):
    return request.param, releases(request.param)


@pytest.fixture
def old(once, release):
    """Put back afresh where the release wrote it, which is where its catalog reads. The simulator has stopped."""

    def build(folder):
        fill(Lake(folder / "lake", create=False), folder, release[1])
        (folder / "lake").rename(folder / "written")

    folder = once(f"written-by-{release[0]}", build)
    with file_lock(folder / "written"):
        shutil.rmtree(folder / "lake", ignore_errors=True)
        yield Lake(shutil.copytree(folder / "written", folder / "lake"), create=False)


def test_it_gives_the_old_rows_to_others_until_its_owner_upgrades_it(old, release, monkeypatch):
    expected, before = from_catalog(old.home), list(old.warehouse.store.list(""))
    assert all(expected)
    assert answers(ioclake.connect(old.home)) == expected
    with monkeypatch.context() as patch:
        patch.setattr(os, "geteuid", lambda: old.home.stat().st_uid + 1)
        refused = old.call("lookup", "old.example")
    assert (refused.returncode, "run `ioclake upgrade`" in refused.stderr) == (1, True)
    assert list(old.warehouse.store.list("")) == before

    kept = raw(old.warehouse.store)
    done = old.call("lookup", "old.example")
    assert (done.returncode, "Upgrading the warehouse" in done.stderr) == (0, True), done.stderr
    assert answers(ioclake.connect(old.home)) == from_catalog(old.home) == expected
    assert old.rows(RED) == [("red.example",)]
    assert_open_tables_are_right(old)
    assert raw(old.warehouse.store) == kept
    assert "Upgrading" not in (verified := old.call("verify")).stderr
    assert verified.returncode == 0, verified.stderr
    refused = old.cli("status", variables=release[1])
    assert (refused.returncode, "Upgrade ioclake" in refused.stderr) == (2, True)


def test_what_only_its_tables_still_hold_survives(old):
    expected = from_catalog(old.home)
    flip(min(old.home.glob("raw/answers/*/*")))
    flip(min(old.home.glob("raw/feeds/*/*/*")))
    next(old.home.glob(f"raw/feeds/*/*={ago(100)}/*")).unlink()
    next(old.home.glob("raw/suppressions/*")).unlink()
    done = old.call("watch", "all", "--where", "true")
    assert (done.returncode, "Upgrading the warehouse" in done.stderr) == (0, True), done.stderr
    assert answers(ioclake.connect(old.home)) == expected
    assert old.rows(RED) == [("red.example",)]
    assert_open_tables_are_right(old)
    assert old.call("verify").stderr.count("Error: ") == 3


def test_a_kill_at_any_stage_loses_nothing(old):
    expected, stages = from_catalog(old.home), []
    # Each picks up where the last was killed: at the marker, among the records, the days, and through the publish.
    for point in (3, 6, 25, 60, 90, 120, 150, 10_000):
        command = [sys.executable, "-c", KILLED_AT, str(point), "upgrade"]
        status = subprocess.run(command, env=old.environment, timeout=300).returncode
        stages.append((status, is_outdated(Warehouse.open(str(old.home)))))
        assert answers(ioclake.connect(old.home)) == from_catalog(old.home) == expected
        if status == 0:
            break
    assert stages[:4] == [(-signal.SIGKILL, True)] * 4
    assert stages[-1] == (0, False)
    assert pq.read_table(old.home / "tables/listings").num_rows == len(expected[0])
    assert_open_tables_are_right(old)
    assert old.call("verify").returncode == 0


def test_on_s3(s3_home, release, tmp_path):
    lake = Lake(s3_home, log=Path("log"), create=False)
    fill(lake, tmp_path, release[1] | {"DAGSTER_HOME": os.fspath(tmp_path)})
    store = lake.warehouse.store
    everything, before = list(store.list("")), raw(store)
    expected = answers(ioclake.connect(s3_home))
    assert all(expected)
    assert "run `ioclake upgrade`" in lake.call("status").stderr
    assert list(store.list("")) == everything
    done = lake.call("upgrade")
    assert done.returncode == 0, done.stderr
    assert answers(ioclake.connect(s3_home)) == expected
    assert_open_tables_are_right(lake)
    assert raw(store) == before
    assert lake.call("verify").returncode == 0
