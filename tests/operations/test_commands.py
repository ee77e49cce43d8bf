"""`doctor` and `rebuild`."""

import re
import shutil

import pytest

from ioclake.settings import Secret
from ioclake.sources.feeds import FEEDS
from ioclake_pipelines.enrichment.run import enrich
from ioclake_pipelines.feeds import gaps, packages, parse
from ioclake_pipelines.service.feeds import FeedClient
from tests.lake import Lake, ago, indicator


def download(lake, *ages):
    for age in ages:
        for feed in FEEDS:
            packages.download_day(lake.warehouse, FeedClient(lake.settings), feed, ago(age))
            parse.parse_day(lake.warehouse, feed, ago(age))


@pytest.fixture
def filled(once, sim, tmp_path):
    def build(folder):
        lake = Lake(folder / "lake").configure(sim, budget_file=10, budget_url=10, budget_domain=10)
        download(lake, 1, 2)
        lake.publish_views()
        enrich(lake.warehouse, lake.settings)
        lake.publish()

    return Lake(shutil.copytree(once("enriched", build) / "lake", tmp_path / "lake")).configure(sim)


def everything(lake):
    views = ["indicators", "api_calls", "file_reports", "url_reports", "domain_reports", "relations"]
    return lake.feed_tables() | {view: lake.rows(f"FROM {view} ORDER BY ALL") for view in views}


def spoil(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def test_doctor_passes_on_a_service_that_is_as_assumed(lake, sim):
    done = lake.configure(sim).call("doctor")
    assert done.returncode == 0, done.stdout
    assert f"url_{ago(3):%Y%m%d}.json" in done.stdout
    assert '"2.1"' in done.stdout
    assert re.search(r"example_threat_name .*: read as family\n", done.stdout)
    assert re.search(r"example_scan_time .*: only kept\n", done.stdout)
    assert "url:value = 'hxxp" in done.stdout
    assert done.stdout.count("Its fields are as documented") == 4
    assert sim.count() == 3 + 4
    lake.publish()
    assert lake.rows("SELECT count(*) FROM api_calls") == [(4,)]
    assert not packages.stored_days(lake.warehouse)


def test_doctor_finds_each_wrong_assumption(lake, sim, monkeypatch):
    sim.date_parameter, sim.no_access = "day", {"ip_v2"}
    sim.fail("bad_parameter", "url")
    monkeypatch.setenv("IOCLAKE_BUDGET_FILES", "5")
    done = lake.configure(sim).call("doctor")
    assert done.returncode == 1
    for expected in (
        "IOCLAKE_FEED_DATE_PARAMETER",
        "parameter names",
        "no access",
        "Did you mean IOCLAKE_BUDGET_FILE?",
    ):
        assert expected in done.stdout
    assert "`day` selects the day" in lake.configure(feed_date_parameter="day").call("doctor").stdout
    assert "refused the key" in lake.configure(api_key=Secret("wrong-key-1")).call("doctor").stdout
    assert "IOCLAKE_BASE_URL" in lake.configure(sim, base_url=f"{sim.url}/v2").call("doctor").stdout
    assert lake.configure(base_url=None).call("doctor").returncode == 2


def test_raw_alone_rebuilds_everything_offline(filled, sim, tmp_path):
    shutil.copytree(filled.home / "raw", tmp_path / "restored/raw")
    restored, before = Lake(tmp_path / "restored"), sim.count()
    early = restored.call("export", "list", "--out", "blocklist.txt")
    assert (early.returncode, "ioclake rebuild" in early.stderr) == (1, True)
    assert not (tmp_path / "blocklist.txt").exists()
    assert restored.call("rebuild").returncode == 0
    assert everything(restored) == everything(filled)
    assert (restored.home / "catalog.duckdb").is_file()
    assert sim.count() == before
    assert not [record for record in gaps.wanted(restored.warehouse, restored.settings) if record.day >= ago(2)]


def test_a_run_also_brings_back_a_warehouse_of_raw_alone(filled, sim, tmp_path):
    shutil.copytree(filled.home / "raw", tmp_path / "restored/raw")
    restored, before = Lake(tmp_path / "restored").configure(sim), sim.count()
    done = restored.call("run", "--from", ago(1), "--no-enrich")
    assert done.returncode == 0, done.stderr
    assert restored.rows("SELECT count(*) > 0 FROM listings") == [(True,)]
    assert sim.count() == before


@pytest.mark.system
def test_rebuild_mends_damaged_tables_and_records(filled):
    before = everything(filled)
    for path in [*filled.home.glob("tables/**/*.parquet"), *filled.home.glob("commits/**/*.json")][::2]:
        path.write_bytes(b"rubbish")
    broken = filled.call("sql", "FROM listings")
    assert broken.returncode == 1
    assert "ioclake rebuild" in broken.stderr
    assert filled.call("rebuild").returncode == 0
    assert everything(filled) == before


@pytest.mark.system
def test_rebuild_names_damaged_raw_files_and_keeps_their_tables(filled):
    before = everything(filled)
    package, *_, gone = sorted(filled.home.glob("raw/feeds/*/*/*"))
    batch = min(filled.home.glob("raw/answers/*/*"))
    spoil(package)
    spoil(batch)
    gone.unlink()
    done = filled.call("rebuild")
    assert done.returncode == 1
    for path, problem in [(package, "damaged"), (batch, "damaged"), (gone, "missing")]:
        assert f"{path.name} is {problem}" in done.stderr
    assert everything(filled) == before

    wanted = [
        (record.feed, record.day) for record in gaps.wanted(filled.warehouse, filled.settings) if record.day >= ago(2)
    ]
    assert wanted == [("hash", ago(2)), ("url", ago(1))]
    download(filled, 1, 2)
    batch.unlink()
    filled.publish()
    assert everything(filled)["url_reports"] == before["url_reports"]
    assert filled.call("rebuild").stderr.count("Error: ") == 1


@pytest.mark.system
def test_a_lost_suppression_is_restored_and_exports_follow_at_once(lake):
    lake.configure(exports=("list",)).load(ago(1), [indicator(f"{name}.example") for name in "abc"])
    lake.publish()
    lake.call("suppress", "a.example", "--reason", "ours")
    next(lake.home.glob("raw/suppressions/*")).unlink()
    assert "is restored" in lake.call("suppress", "b.example", "--reason", "ours").stderr
    assert (lake.home / "exports/all.txt").read_text() == "c.example\n"
    shutil.rmtree(lake.home / "commits")
    assert lake.call("rebuild").returncode == 0
    assert lake.rows("SELECT value FROM indicators WHERE active") == [("c.example",)]


def test_a_stray_copy_in_raw_is_named_and_stops_nothing(lake):
    lake.load(ago(1), [indicator("a.example")])
    (folder,) = lake.home.glob("raw/feeds/*/*")
    shutil.copytree(folder, f"{folder}.bak")
    assert "was not written by ioclake" in lake.call("rebuild").stderr
    assert lake.rows("SELECT value FROM indicators") == [("a.example",)]


def test_a_parser_fix_reaches_old_days_without_a_download(lake, sim, monkeypatch):
    def broken(*arguments, **options):
        raise parse.PackageError("An earlier version could not read this.")

    with monkeypatch.context() as patch:
        patch.setattr(parse, "READER_VERSION", 0)
        patch.setattr(parse, "read_package", broken)
        with pytest.raises(AssertionError, match="earlier version"):
            lake.load(ago(400), [indicator("old.example")])
    assert lake.configure(sim).call("run", "--to", ago(300), "--no-enrich").returncode == 0
    assert (lake.rows("SELECT value FROM indicators"), sim.count()) == ([("old.example",)], 0)
