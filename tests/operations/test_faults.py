"""Real processes meeting real trouble. Afterwards, one more run gives the tables of an undisturbed one."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

import ioclake
from ioclake.storage import folder
from ioclake_pipelines.simulator import Simulator
from tests.lake import COMMAND, Lake, ago, indicator

RUN = ["run", "--from", str(ago(2))]
BUDGETS = {f"budget_{endpoint}": 10_000 for endpoint in ("file", "url", "domain", "ip")}
# True of every snapshot: indicators are summed from exactly the listings beside them, and no day is there in part.
CONSISTENT = """
    SELECT (SELECT count(DISTINCT (kind, value)) FROM listings) = (SELECT count(*) FROM indicators)
        AND (SELECT count(*) FROM listings) = (SELECT coalesce(sum(listings), 0) FROM feed_days)
"""
# Kills itself at its nth flush to disk: just before a file moves into place, or just after.
KILLED_AT = """
import itertools, os, signal, sys
from ioclake_pipelines.cli import main

flush, count, fatal = os.fsync, itertools.count(1), int(sys.argv.pop(1))
os.fsync = lambda descriptor: os.kill(os.getpid(), signal.SIGKILL) if next(count) == fatal else flush(descriptor)
main()
"""


def tables(lake):
    verdicts = lake.rows("SELECT kind, value, enrichment, verdict, malware_family FROM indicators ORDER BY ALL")
    relations = lake.rows("SELECT source, relation, target FROM relations ORDER BY ALL")
    return lake.feed_tables() | {"verdicts": verdicts, "relations": relations}


def assert_consistent(home):
    with ioclake.connect(home) as connection:
        assert connection.execute(CONSISTENT).fetchall() == [(True,)]
    if (home / "catalog.duckdb").exists():
        with duckdb.connect(home / "catalog.duckdb", read_only=True) as connection:
            assert connection.execute(CONSISTENT).fetchall() == [(True,)]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with Simulator(per_day=12) as sim:
        sim.no_data_share = 0
        lake = Lake(tmp_path_factory.mktemp("undisturbed") / "lake").configure(sim, **BUDGETS)
        assert lake.call(*RUN).returncode == 0
    return tables(lake)


@pytest.fixture
def lake(tmp_path, sim):
    return Lake(tmp_path / "it's a=b lake").configure(sim, **BUDGETS)


@pytest.mark.system
def test_sigkill_at_many_points(lake, undisturbed):
    kills = 0
    # Each run picks up where the last was killed, so the points move through loading, publishing and enriching.
    for point in (1, 6, 11, 14, 17, 20, 15, 12, 9, 10, 13, 16):
        done = subprocess.run([sys.executable, "-c", KILLED_AT, str(point), *RUN], env=lake.environment, timeout=300)
        assert done.returncode in (0, -signal.SIGKILL)
        assert_consistent(lake.home)
        if done.returncode == 0:
            break
        kills += 1
    assert kills >= 8
    assert lake.call(*RUN).returncode == 0
    assert tables(lake) == undisturbed
    assert not list((lake.home / "tmp").iterdir())


@pytest.mark.system
def test_two_runs_at_once_with_a_reader_throughout(lake, sim, undisturbed):
    runs = [lake.start(*RUN), lake.start(*RUN)]
    readings = 0
    while any(run.poll() is None for run in runs):
        assert_consistent(lake.home)
        readings += 1
        time.sleep(0.3)
    assert [run.returncode for run in runs] == [0, 0], lake.log.read_text()
    assert readings > 1
    assert tables(lake) == undisturbed
    assert len({(request.api, request.subject) for request in sim.requests}) == sim.count()


@pytest.mark.system
def test_a_reader_that_holds_the_catalog_open_blocks_no_run(lake, undisturbed):
    lake.publish()
    with duckdb.connect(lake.home / "catalog.duckdb", read_only=True) as reader:
        assert lake.cli(*RUN).returncode == 0
        assert reader.execute("SELECT count(*) FROM indicators").fetchall() == [(0,)]
    with duckdb.connect(lake.home / "catalog.duckdb", read_only=True) as reader:
        assert reader.execute("SELECT count(*) FROM indicators").fetchall() == [(len(undisturbed["verdicts"]),)]


@pytest.mark.system
def test_stalled_and_reset_connections(lake, sim, undisturbed):
    sim.fail("stall", "hash_feed", ago(1), midway=True)
    sim.fail("reset", "url_feed", ago(2))
    sim.fail("reset", "url", times=6)
    sim.fail("stall", "domain", times=1)
    assert lake.configure(timeout_seconds=0.5).call(*RUN).returncode == 1
    assert_consistent(lake.home)
    sim.heal()
    assert lake.configure(timeout_seconds=60).call(*RUN).returncode == 0
    assert tables(lake) == undisturbed


# Runs in a mount namespace of its own, where the warehouse's folder is a small tmpfs.
ON_A_FULL_DISK = """
import json, shutil, subprocess, sys
from pathlib import Path

home, copy, *command = sys.argv[1:]
shutil.copytree(home, copy)
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", home], check=True)
shutil.copytree(copy, home, dirs_exist_ok=True)
filler, results = Path(home, "filler"), []
for free in (0, 40, 150, 600):
    filler.unlink(missing_ok=True)
    filler.write_bytes(bytes(shutil.disk_usage(home).free - free * 1024))
    done = subprocess.run(command, capture_output=True, text=True)
    results.append([done.returncode, done.stderr])
filler.unlink()
shutil.copytree(home, copy, dirs_exist_ok=True)
print(json.dumps(results))
"""


@pytest.mark.system
def test_a_full_disk(lake, tmp_path, undisturbed):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("this machine allows no mount namespace in which to make a small disk")
    arguments = [lake.home, tmp_path / "copy", *COMMAND, *RUN]
    output = subprocess.check_output(
        ["unshare", "-rm", sys.executable, "-c", ON_A_FULL_DISK, *arguments], env=lake.environment
    )
    for status, errors in json.loads(output):
        assert status == 1, errors
        assert "space" in errors
        assert "Traceback" not in errors
        assert "crashed" not in errors
    shutil.rmtree(lake.home)
    (tmp_path / "copy").rename(lake.home)
    assert_consistent(lake.home)
    assert lake.call(*RUN).returncode == 0
    assert tables(lake) == undisturbed


def test_data_is_flushed_before_it_is_committed(lake, monkeypatch):
    flushed, real_flush, real_replace = [], folder.flush, Path.replace

    def replace(source, target):
        assert flushed[-1] == source or "tmp" in Path(target).relative_to(lake.home).parts
        if target.name == f"{ago(1)}.json":
            named = json.loads(source.read_text()).get("files", {}).values()
            assert all((lake.home / key).parent in flushed for keys in named for key in keys)
        return real_replace(source, target)

    monkeypatch.setattr(folder, "flush", lambda path: flushed.append(path) or real_flush(path))
    monkeypatch.setattr(Path, "replace", replace)
    lake.load(ago(1), [indicator("a.example")])
    assert flushed[-1] == lake.home / "commits/days/url"
