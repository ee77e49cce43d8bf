"""The real release's warehouse, read and then written by today's code."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import ioclake
from ioclake.catalog.views import open_views
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.simulator import Simulator
from tests.lake import Lake, ago, bundle, indicator
from tests.operations.test_faults import KILLED_AT
from tests.publish.checks import assert_open_tables_are_right, flip
from tests.publish.conftest import SMALL

# Columns that the release had, with values that no later reader has changed.
QUERIES = [
    "SELECT feed, feed_date, kind, value, stix_id FROM listings",
    "SELECT feed, feed_date, stix_id, object FROM stix_objects",
    "SELECT kind, value, first_seen, active, enrichment, verdict, suppressed FROM indicators",
    "SELECT called_at, endpoint, value, outcome FROM api_calls",
    "SELECT sha256, verdict, answer_id FROM file_reports",
    "SELECT source, relation, target FROM relations",
    "SELECT value, reason, recorded_at FROM suppressions",
]
VIEWS = [query.rpartition(" ")[2] for query in QUERIES]


def answers(connection):
    with connection:
        return [connection.execute(f"FROM ({query}) ORDER BY ALL").fetchall() for query in QUERIES]


def files(home):
    return {path.relative_to(home).as_posix(): path.read_bytes() for path in home.rglob("*") if path.is_file()}


def raw(store):
    return {entry.key: entry.version for entry in store.list("raw/") if entry.key != "raw/warehouse.json"}


@pytest.fixture(scope="module")
def released(once, release):
    def build(folder):
        lake = Lake(folder / "lake", create=False)
        (folder / "old.json").write_bytes(bundle([indicator("ours.example"), indicator("old.example")]))
        with Simulator(per_day=12) as sim:
            for command in (
                ["import", folder / "old.json", "--feed", "url", "--date", ago(100)],
                ["run", "--from", ago(2)],
                ["suppress", "ours.example", "--reason", "ours"],
            ):
                done = lake.configure(sim, **SMALL).cli(*command, variables=release)
                assert done.returncode == 0, done.stderr

    return once("format-1", build) / "lake"


@pytest.fixture(scope="module")
def expected(released):
    found = answers(duckdb.connect(released / "catalog.duckdb", read_only=True))
    assert all(found)
    return found


@pytest.fixture
def old(released, tmp_path):
    return Lake(shutil.copytree(released, tmp_path / "lake", ignore=shutil.ignore_patterns("dagster")), create=False)


def test_it_reads_whole_without_being_written_to(old, expected):
    before = files(old.home)
    assert answers(ioclake.connect(old.home)) == expected
    assert old.call("lookup", "old.example").returncode == 0
    assert old.call("verify").returncode == 0
    assert "damage" not in old.call("status").stdout.lower()
    assert files(old.home) == before


@pytest.mark.parametrize("record", ["suppressions", "reports"])
def test_a_record_that_it_lost_is_an_error_before_and_after(old, record):
    (old.home / f"commits/{record}.json").unlink()
    for _ in range(2):
        with pytest.raises(ioclake.IoclakeError, match=f"{record}.json is missing"):
            ioclake.connect(old.home)
        old.warehouse.upgrade()


def test_the_first_write_upgrades_it_offline(old, expected, release):
    before = raw(old.warehouse.store)
    done = old.call("suppress", "unlisted.example", "--reason", "ours")
    assert done.returncode == 0, done.stderr
    assert old.call("suppress", "unlisted.example", "--undo").returncode == 0
    assert answers(duckdb.connect(old.home / "catalog.duckdb", read_only=True)) == expected
    assert_open_tables_are_right(old)
    old.publish()
    assert answers(ioclake.connect(old.home)) == expected
    assert_open_tables_are_right(old)
    assert before.items() < raw(old.warehouse.store).items()
    assert not list(old.home.glob("tables/*/*=*"))
    assert old.call("verify").returncode == 0
    refused = old.cli("status", variables=release)
    assert (refused.returncode, "Upgrade ioclake" in refused.stderr) == (2, True)


def test_what_only_its_tables_still_hold_survives(old, expected):
    flip(min(old.home.glob("raw/answers/*/*")))
    flip(min(old.home.glob("raw/feeds/*/*/*")))
    next(old.home.glob("raw/suppressions/*")).unlink()
    old.publish()
    assert answers(ioclake.connect(old.home)) == expected
    assert_open_tables_are_right(old)
    assert old.call("verify").stderr.count("Error: ") == 2


def test_a_kill_at_any_stage_loses_nothing(old, expected):
    def upgraded():
        return b'"format":2' in (old.home / "raw/warehouse.json").read_bytes()

    copied = 3 * len(list(old.home.glob("tables/**/*.parquet")))
    stages = []
    # Each picks up where the last was killed: among the copies, at the marker, then through the first publish.
    for point in (7, copied // 2, copied, 9, 14, 21, 30, 10_000):
        command = [sys.executable, "-c", KILLED_AT, str(point), "rebuild", "--catalog-only"]
        status = subprocess.run(command, env=old.environment, timeout=300).returncode
        stages.append((status, upgraded()))
        assert answers(open_views(Warehouse.open(str(old.home)), old.settings, VIEWS)) == expected
    assert {*stages} == {(-signal.SIGKILL, False), (-signal.SIGKILL, True), (0, True)}
    assert answers(duckdb.connect(old.home / "catalog.duckdb", read_only=True)) == expected
    assert_open_tables_are_right(old)
    assert old.call("verify").returncode == 0


@pytest.mark.system
def test_on_s3(s3_home, release, sim, tmp_path):
    lake = Lake(s3_home, log=Path("log"), create=False).configure(sim, **SMALL)
    for command in (["run", "--from", ago(1)], ["suppress", "ours.example", "--reason", "ours"]):
        done = lake.cli(*command, variables=release | {"DAGSTER_HOME": os.fspath(tmp_path)})
        assert done.returncode == 0, done.stderr
    store, requests = lake.warehouse.store, sim.count()
    everything, before = list(store.list("")), raw(store)
    expected = answers(ioclake.connect(s3_home))
    assert all(expected)
    assert list(store.list("")) == everything
    lake.publish()
    assert answers(ioclake.connect(s3_home)) == expected
    assert_open_tables_are_right(lake)
    assert (raw(store), sim.count()) == (before, requests)
    assert lake.call("verify").returncode == 0
