import shutil

import duckdb
import pyarrow.parquet as pq

import ioclake
from tests.lake import Lake, ago, bundle, indicator

ACTIVE = "SELECT active FROM indicators WHERE value = 'a.example'"


def everywhere(lake):
    with duckdb.connect(lake.home / "catalog.duckdb", read_only=True) as plain, ioclake.connect(lake.home) as own:
        found = [connection.execute(ACTIVE).fetchall()[0][0] for connection in (plain, own)]
    return [*found, pq.read_table(lake.home / "tables/indicators")["active"][0].as_py()]


def test_a_run_records_them_for_everyone_and_a_reader_keeps_their_own(lake, tmp_path):
    (tmp_path / "old.json").write_bytes(bundle([indicator("a.example")]))
    lake.configure(lifetime_domain_days=400, exports=("list",))
    done = lake.call("import", tmp_path / "old.json", "--feed", "url", "--date", ago(200))
    assert "the domain lifetime is 400 days (it was 180)" in done.stderr
    assert everywhere(lake) == [True] * 3
    assert "lifetime" not in lake.call("rebuild", "--catalog-only").stderr

    colleague = Lake(lake.home).configure(lifetime_domain_days=10, exports=("list",))
    assert colleague.rows(ACTIVE) == [(False,)]
    assert colleague.call("suppress", "b.example", "--reason", "ours").returncode == 0
    assert everywhere(lake) == [True] * 3
    assert (lake.home / "exports/all.txt").read_text() == "a.example\n"

    shutil.copytree(lake.home / "raw", tmp_path / "restored/raw")
    restored = Lake(tmp_path / "restored")
    assert restored.call("rebuild").returncode == 0
    assert everywhere(restored) == [True] * 3
