import json
import os
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import duckdb
import pytest

import ioclake
from ioclake import calendar
from ioclake.catalog import DECLARATIONS
from ioclake.catalog.declaration import Macro
from ioclake.catalog.views import open_views
from tests import tables_page
from tests.clock import python_path
from tests.lake import Lake, ago, indicator

VIEWS = [declaration.name for declaration in DECLARATIONS if not isinstance(declaration, Macro)]
OLD_CLIENT = Path(sys.prefix, "duckdb-1.4")


def plain(home):
    return duckdb.connect(home / "catalog.duckdb", read_only=True)


def test_every_view_is_there_from_the_start_with_its_final_types_and_comments(lake, demo_home):
    lake.publish()
    from_the_start = {"feed_days": 180, "feeds": 2, "feed_scores": 2, "feed_overlap": 1}
    with plain(lake.home) as empty, plain(demo_home) as full:
        for view in set(VIEWS) - {"_vital"}:
            assert empty.sql(f"FROM {view}").description == full.sql(f"FROM {view}").description, view
            assert len(empty.sql(f"FROM {view}").fetchall()) == from_the_start.get(view, 0), view
        for listing, name in (("duckdb_views", "view_name"), ("duckdb_columns", "table_name")):
            comments = full.sql(f"SELECT comment FROM {listing}() WHERE NOT internal AND {name}[1] <> '_'").fetchall()
            assert len(comments) > 20
            assert all(comment for (comment,) in comments)


@pytest.mark.system
def test_an_older_client_in_any_time_zone_gets_the_same_answers(demo_home):
    if not OLD_CLIENT.is_dir():
        pytest.skip("DuckDB 1.4 is not installed beside this Python; `make test` installs it")
    queries = [f"SELECT count(*) FROM (FROM {view} ORDER BY ALL)" for view in VIEWS]
    queries += ["SELECT sum(expires_on - last_seen), count(*) FILTER (active) FROM indicators"]
    queries += [f"SELECT count(*) FROM active_on(DATE '{ago(40)}')"]
    script = """if True:
        import duckdb, json, sys
        connection = duckdb.connect(sys.argv[1], read_only=True)
        print(json.dumps([duckdb.__version__[:3], [connection.execute(query).fetchone() for query in sys.argv[2:]]]))
    """
    environment = os.environ | python_path(OLD_CLIENT) | {"TZ": "Pacific/Kiritimati"}
    old = subprocess.check_output(
        [sys.executable, "-c", script, demo_home / "catalog.duckdb", *queries], env=environment
    )
    with ioclake.connect(demo_home) as connection:
        assert json.loads(old) == ["1.4", [list(connection.execute(query).fetchone()) for query in queries]]


@pytest.mark.parametrize("name", ['it\'s a "lake" é', "kind=x/feed=y", "l[a]k*e?"])
def test_a_moved_or_copied_warehouse_reads_its_own_files_under_any_name(lake, tmp_path, name):
    lake.load(ago(1), [indicator("a.example")])
    lake.publish()
    copy = Lake(shutil.copytree(lake.home, tmp_path / name))
    shutil.rmtree(lake.home)
    query = "SELECT feed, kind, value FROM listings JOIN indicators USING (kind, value) ORDER BY value"
    with ioclake.connect(copy.home) as connection:
        assert connection.sql(query).fetchall() == [("url", "domain", "a.example")]
    assert "rebuild --catalog-only" in copy.call("doctor").stdout
    assert copy.call("rebuild", "--catalog-only").returncode == 0
    copy.load(ago(2), [indicator("b.example")])
    copy.publish()
    with plain(copy.home) as connection:
        assert connection.sql(query).fetchall() == [("url", "domain", "a.example"), ("url", "domain", "b.example")]


def test_the_catalog_is_written_again_only_if_it_is_behind_or_changed(lake):
    def published():
        lake.publish()
        return (lake.home / "catalog.duckdb").stat().st_mtime_ns

    first = published()
    assert published() == first
    with duckdb.connect(lake.home / "catalog.duckdb") as careless:
        careless.execute("DROP VIEW watched")
    published()
    with plain(lake.home) as connection:
        assert connection.sql("FROM watched").fetchall() == []


def test_reading_where_there_is_no_warehouse_is_an_error(tmp_path):
    with pytest.raises(ioclake.IoclakeError, match="There is no warehouse"):
        ioclake.connect(tmp_path / "nothing")
    assert not (tmp_path / "nothing").exists()


def test_a_newer_format_is_refused(lake):
    (lake.home / "raw/warehouse.json").write_text('{"format": 4, "something": "else"}')
    for command in (["sql", "SELECT 1"], ["rebuild"], ["status"]):
        done = lake.call(*command)
        assert done.returncode == 2
        assert "has format 4" in done.stderr


def test_an_open_connection_keeps_its_snapshot_until_the_grace_is_over(lake, monkeypatch):
    def publish_after(hours):
        moment = start + timedelta(hours=hours)
        monkeypatch.setattr(calendar, "now", lambda: moment)
        lake.publish()

    start, day = calendar.now(), ago(1)
    lake.load(day, [indicator("old.example")])
    lake.publish()
    (lake.home / "tmp/left-by-a-kill").mkdir()
    with ioclake.connect(lake.home) as reader:
        lake.load(day, [indicator("new.example")])
        publish_after(100)
        publish_after(123)
        assert reader.sql("SELECT value FROM listings JOIN indicators USING (value)").fetchall() == [("old.example",)]
        publish_after(125)
        with pytest.raises(duckdb.Error, match="reconnect"):
            reader.sql("SELECT value FROM listings").fetchall()
    files = {path.relative_to(lake.home).as_posix() for path in lake.home.glob("objects/**/*.parquet")}
    assert files == lake.warehouse.manifest().objects()
    assert not list((lake.home / "tmp").iterdir())


def test_duckdb_downloads_no_extension(lake):
    assert lake.rows("SELECT current_setting('autoinstall_known_extensions')") == [(False,)]


def test_the_tables_page_is_current():
    assert tables_page.PAGE.read_text(encoding="utf-8") == tables_page.render(), "run `make docs`"


@pytest.mark.parametrize("view", ["feed_days", "_sightings"])
def test_a_view_opens_without_the_tables_that_it_only_shares_a_word_with(lake, view):
    with open_views(lake.warehouse, lake.settings, [view]) as connection:
        declared = {name for (name,) in connection.sql("SHOW TABLES").fetchall()}
    assert declared & {view, "listings", "rejects", "related"} == {view}
