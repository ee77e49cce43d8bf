import json
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

import ioclake
from ioclake import calendar
from ioclake.storage.manifest import MANIFEST
from ioclake_pipelines.publish.eras import changes
from tests import clock
from tests.clock import python_path
from tests.lake import Lake, ago, comparison, indicator
from tests.publish.checks import OPEN, assert_open_tables_are_right, contents

READERS = Path(sys.prefix, "readers")
READ = """
import json, sys, pandas, polars
found = {}
for folder in sys.argv[1:]:
    frames = pandas.read_parquet(folder), polars.read_parquet(f"{folder}/**/*.parquet")
    found[folder] = [[len(frame), list(frame.columns)] for frame in frames]
print(json.dumps(found))
"""


def test_each_folder_holds_its_views_rows(filled):
    assert {view for view, rows in contents(filled).items() if not rows} <= {"sightings", "related"}
    assert_open_tables_are_right(filled)
    assert (filled.home / f"tables/listings/hash/{ago(1)}.parquet").is_file()


@pytest.mark.system
def test_pandas_and_polars_read_them_with_no_options_also_when_empty(filled_home, tmp_path):
    if not READERS.is_dir():
        pytest.skip("pandas and polars are not installed beside this Python; `make test` installs them")
    (empty := Lake(tmp_path / "empty")).publish()
    assert_open_tables_are_right(empty)
    expected = {}
    for home in (filled_home, empty.home):
        with ioclake.connect(home) as connection:
            for view in OPEN:
                rows = connection.sql(f"FROM {view}")
                expected[f"{home}/tables/{view}"] = [[len(rows), rows.columns + ["as_of"] * (view == "indicators")]] * 2
    output = subprocess.check_output([sys.executable, "-c", READ, *expected], env=os.environ | python_path(READERS))
    assert json.loads(output) == expected


def test_they_follow_every_change(filled):
    filled.load(ago(200), [indicator("new.example")])  # and its reject goes
    value = filled.rows("SELECT min(value) FROM api_calls WHERE endpoint = 'domain'")[0][0]
    filled.answer("domain", value, {"data": {"threat_types": ["C2"]}}, at=calendar.now() + timedelta(days=40))
    filled.publish()
    assert_open_tables_are_right(filled)
    assert len(list(filled.home.glob("tables/domain_reports/*"))) == 2
    assert filled.call("suppress", "new.example", "--reason", "ours").returncode == 0
    assert_open_tables_are_right(filled)


def test_a_publish_mends_the_folders_and_leaves_alone_what_is_right(filled):
    filled.publish()
    untouched = {path: path.stat().st_mtime_ns for path in filled.home.glob("tables/*_reports/*")}
    (filled.home / f"tables/listings/url/{ago(1)}.parquet").rename(filled.home / "tables/listings/stray.parquet")
    (filled.home / "tables/indicators/indicators.parquet").write_bytes(b"half a file")
    filled.publish()
    assert_open_tables_are_right(filled)
    assert {path: path.stat().st_mtime_ns for path in untouched} == untouched


@pytest.fixture
def rewritten(lake, monkeypatch):
    """Publishes a warehouse of tiny eras, and gives the numbers of those whose files that wrote."""
    monkeypatch.setattr(changes, "_ERA_ROWS", 5)

    def written():
        return {path.stem.partition("-")[2]: path.stat().st_mtime_ns for path in lake.home.glob("tables/indicators/*")}

    def publish():
        before = written()
        lake.publish()
        assert_open_tables_are_right(lake, ["indicators", "withheld"])
        return "".join(sorted(era for era, at in written().items() if before.get(era) != at))

    return publish


def test_a_small_change_rewrites_one_file_and_moves_no_row(lake, rewritten, monkeypatch):
    odd = ["ftp://[2001:db8::1]:22/a", "https://u@z.example:8080/x", "http://bücher.example/", "f" * 64, "45.9.148.7"]
    lake.load(ago(5), [*map(indicator, odd), *(indicator(f"{number:064}") for number in range(20))])
    lake.load(ago(4), [indicator("a.example")])
    assert rewritten() == "01"
    lake.load(ago(3), [indicator("b.example")])
    lake.suppress("a.example", "ours")
    assert rewritten() == "1"
    for value in odd:
        lake.suppress(value, "ours")
    assert rewritten() == "0"
    monkeypatch.setattr(changes, "_MOST_VALUES", 0)
    lake.answer("domain", "b.example", {"data": {"threat_types": ["C2"]}})
    assert rewritten() == "1"
    monkeypatch.setattr(changes, "_MOST_MIXED_ERAS", 0)
    lake.load(ago(9), [indicator(f"older{number}.example") for number in range(5)])
    assert rewritten() == "012"


def test_the_clock_renews_the_rows_that_it_changes_and_the_newest_file(lake, rewritten):
    def at(days):
        return (calendar.now() + timedelta(days=days)).isoformat()

    def five(name, *more):
        return [*(indicator(f"{name}{number}.example") for number in range(5)), *more]

    gap = [indicator("gap.example", valid_until=at(5)), indicator("gap.example", id=None, valid_from=at(7))]
    lake.load(ago(29), five("a", indicator("http://ends.example/x")))
    lake.load(ago(4), five("b", indicator("starts.example", valid_from=at(3)), *gap))
    lake.load(ago(3), five("c"))
    lake.load(ago(2), five("d"))
    assert rewritten() == "0123"
    for days, eras in (2, "03"), (4, "13"), (6, "13"), (8, "13"), (9, "3"):
        with clock.moved(days):
            assert rewritten() == eras, days


def test_changes_that_come_in_pairs_do_not_cancel_out(lake, rewritten):
    lake.load(ago(29), [indicator("http://a.example/x"), indicator("45.9.148.7")])
    for names in "ab", "cd":
        lake.load(ago(3), [indicator(f"{name}.example") for name in names])
        rewritten()
    with clock.moved(3):
        rewritten()
    active = lake.rows(f"SELECT value FROM '{lake.home}/tables/indicators/*.parquet' WHERE active ORDER BY value")
    assert active == [("c.example",), ("d.example",)]


@pytest.mark.parametrize("key", ["cache/open-table-stamps", "tables/withheld/withheld.parquet"])
@pytest.mark.system
def test_no_row_is_kept_from_a_file_that_decayed(filled, key):
    filled.publish()
    (filled.home / key).write_bytes(b"decayed")
    manifest, (entry,) = filled.warehouse.manifest(), filled.warehouse.store.stat([key]).values()
    outputs = {
        name: replace(one, version=entry.version) if name == key else one for name, one in manifest.outputs.items()
    }
    filled.warehouse.commit(MANIFEST, replace(manifest, outputs=outputs))
    filled.suppress("old.example", "ours")
    filled.publish()
    assert_open_tables_are_right(filled, ["indicators", "withheld"])


def test_a_row_is_renewed_when_another_value_changes_it(lake, monkeypatch):
    monkeypatch.setattr(changes, "_ERA_ROWS", 1)
    md5, sha1, sha256 = "a" * 32, "b" * 40, "c" * 64

    def one_file(*hashes):
        return indicator(f"[{' OR '.join(map(comparison, hashes))}]")

    def published(view, query):
        lake.publish()
        return lake.rows(query.format(f"'{lake.home}/tables/{view}/*.parquet'"))

    others = [indicator(f"host{number}.example") for number in range(200)]  # so that their layer stays as it is
    lake.load(ago(9), [one_file(md5), *others, indicator("[ipv4-addr:value = '45.9.148.0/24']")])
    lake.load(ago(8), [one_file(md5, sha1)])
    lake.load(ago(7), [indicator("a.example")])
    file_id = f"SELECT file_id FROM {{}} WHERE value = '{md5}'"
    assert published("indicators", file_id) == [(sha1,)]
    lake.load(ago(6), [one_file(sha1, sha256)])
    assert published("indicators", file_id) == [(sha256,)]
    lake.answer("file", sha1, {"summary": {"sha256": sha256, "sha1": sha1}})
    assert published("indicators", f"SELECT enrichment FROM {{}} WHERE value = '{md5}'") == [("answered",)]
    lake.suppress("45.9.148.77", "ours")
    assert published("withheld", "SELECT value, reason FROM {}") == [("45.9.148.0/24", "protected")]


def test_writing_into_one_harms_no_view(filled):
    filled.publish()
    before = contents(filled)
    for path in filled.home.glob("tables/**/*.parquet"):
        with path.open("r+b") as file:
            file.write(b"rubbish" * 100)
    assert contents(filled) == before


def test_the_snapshot_is_renewed_on_a_new_day(filled, monkeypatch):
    def as_of():
        return pq.read_table(filled.home / "tables/indicators")["as_of"][0].as_py()

    first, tomorrow = as_of(), calendar.now() + timedelta(days=1)
    monkeypatch.setattr(calendar, "now", lambda: tomorrow)
    filled.publish()
    assert as_of() > first


@pytest.mark.system
def test_on_s3(s3_home):
    lake = Lake(s3_home, log=Path("log"))
    for value in ("a.example", "b.example"):
        lake.load(ago(1), [indicator(value)])
        lake.publish()
    assert_open_tables_are_right(lake)
    assert list(lake.warehouse.store.keys("tables/listings/")) == [f"tables/listings/url/{ago(1)}.parquet"]
    assert lake.call("verify").returncode == 0


ADD_A_COLUMN = """
import sys
from ioclake.catalog import DECLARATIONS, LOGS, TABLES
from ioclake.storage.table import SEQUENCE, Column, Log
from ioclake.catalog.indicators import SUMMARY

for name in ("listings", "rejects", "url_report_history", "api_calls", "suppression_history", SUMMARY.name):
    TABLES[name].columns.append(Column("added", "VARCHAR[]", "A later release's."))
    TABLES[name].__dict__.pop("version", None)
TABLES["notes"] = notes = Log("notes", "A later release's.", [Column("text", "VARCHAR", "."), SEQUENCE], folder="notes")
DECLARATIONS.insert(0, notes)
LOGS.append(notes)

from tests.lake import Lake, ago, indicator
from tests.publish.checks import assert_open_tables_are_right, contents
from ioclake.storage.logs import append
from pathlib import Path

lake = Lake(Path(sys.argv[1]))
views = ["listings", "rejects", "url_reports", "api_calls", "suppression_history"]
counts = " UNION ALL ".join(f"SELECT count(*) > 0, count(added) FROM {view}" for view in views)
assert "Upgrading" in lake.call("sql", "SELECT 1").stderr
assert lake.rows(counts) == [(True, 0)] * len(views)
assert contents(lake, ["notes"]) == {"notes": []}
lake.load(ago(5), [indicator("later.example")])
append(lake.warehouse, notes, [{"text": "first"}])
assert (done := lake.call("rebuild")).returncode == 0, done.stderr
assert_open_tables_are_right(lake)
assert lake.rows("SELECT text FROM notes") == [("first",)]
"""


@pytest.mark.system
def test_an_added_column_or_table_is_derived_before_the_next_command(filled):
    done = subprocess.run(
        [sys.executable, "-c", ADD_A_COLUMN, filled.home], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "added" in pq.read_schema(filled.home / f"tables/listings/hash/{ago(1)}.parquet").names
