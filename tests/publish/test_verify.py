import shutil
from datetime import timedelta

import duckdb
import pytest

import ioclake
from ioclake import calendar
from ioclake.storage.commits import sealed, unsealed
from ioclake_pipelines.enrichment.reports import publish_reports
from ioclake_pipelines.publish import inspection
from ioclake_pipelines.publish.indicators import publish_catalog, publish_indicators
from ioclake_pipelines.publish.repair import verify_daily
from ioclake_pipelines.publish.verify import Inventory, check_slice
from tests.lake import ago, indicator
from tests.publish.checks import assert_open_tables_are_right, contents, decay, flip


def in_use(lake):
    """Every file that the warehouse depends on, found without the product's own inventory."""
    tables = {key for keys in lake.warehouse.published().values() for key in keys}
    paths = [path for folder in ("raw", "commits", "tables") for path in (lake.home / folder).rglob("*.*")]
    return sorted({"catalog.duckdb", *tables, *(path.relative_to(lake.home).as_posix() for path in paths)})


def test_one_flipped_bit_in_any_file_is_named(filled):
    filled.publish()
    assert filled.call("verify").returncode == 0
    for key in in_use(filled):
        flip(filled.home / key, 0.6)
        inventory = Inventory(filled.warehouse)
        assert key in inventory.examine([key]), key
        flip(filled.home / key, 0.6)
    assert filled.call("verify").returncode == 0


def test_a_changed_file_is_not_read_and_the_next_publish_remakes_it(filled):
    flip(path := filled.home / filled.warehouse.published()["_summary_layers"][0])
    with pytest.raises(ioclake.IoclakeError, match="ioclake verify --repair"):
        ioclake.connect(filled.home)
    for command in (["lookup", "old.example"], ["sql", "FROM indicators"], ["status"]):
        done = filled.call(*command)
        assert (done.returncode, f"{path.name} is damaged" in done.stdout + done.stderr) == (1, True), command
    (sentence,) = publish_catalog(filled.warehouse, filled.settings)
    assert f"{path.name} is damaged" in sentence


def test_a_file_is_checked_once_until_it_changes(filled, monkeypatch):
    filled.publish()
    store, read = filled.warehouse.store, []
    monkeypatch.setattr(type(store), "local", lambda _, key: read.append(key))
    ioclake.connect(filled.home).close()
    assert read == []


@pytest.mark.system
def test_decay_is_not_built_on_and_verify_finds_it(filled):
    filled.publish()
    before = contents(filled)
    decay(filled, key := filled.warehouse.published()["url_report_history"][0])
    assert key in filled.call("verify").stderr
    assert key in filled.call("sql", "FROM url_reports").stderr
    assert filled.call("verify", "--repair").returncode == 0
    assert contents(filled) == before
    decay(filled, key := filled.warehouse.published()["_summary_layers"][0])
    filled.load(ago(3), [indicator("new.example")])
    (sentence,) = publish_catalog(filled.warehouse, filled.settings)
    assert key in sentence
    assert set(before["indicators"]) < set(contents(filled)["indicators"])


def test_a_copy_is_noticed_and_any_write_mends_it(filled, filled_home):
    for command in ("status", "verify"):
        done = filled.call(command)
        assert (done.returncode, f"still reads the files at {filled_home}" in done.stdout + done.stderr) == (1, True)
    assert filled.call("suppress", "old.example", "--reason", "ours").returncode == 0
    assert (filled.call("verify").returncode, inspection.known_damage(filled.warehouse)) == (0, [])
    with duckdb.connect(filled.home / "catalog.duckdb", read_only=True) as connection:
        assert connection.sql("SELECT count(*) FROM indicators WHERE suppressed").fetchall() == [(2,)]


def test_a_copys_open_tables_are_not_written_again(filled):
    def written():
        return {path: path.stat().st_ctime_ns for path in filled.home.glob("tables/**/*.parquet")}

    before = written()
    flip(damaged := min(before))
    filled.publish()
    assert [path for path, at in written().items() if before[path] != at] == [damaged]
    assert filled.call("verify").returncode == 0


def test_no_flipped_bit_in_a_record_goes_unseen():
    data = sealed(b'{"files":{"a":["b"]},"listings":17}')
    for bit in range(len(data) * 8):
        damaged = bytearray(data)
        damaged[bit // 8] ^= 1 << bit % 8
        with pytest.raises(ValueError, match="checksum"):
            unsealed(bytes(damaged))


@pytest.mark.parametrize("harm", [flip, lambda path: path.unlink()], ids=["damaged", "missing"])
def test_repair_remakes_all_that_is_derived(filled, harm):
    filled.publish()
    before = contents(filled)
    keys = [key for key in in_use(filled) if key.startswith(("objects/", "tables/", "catalog", "raw/supp", "raw/ware"))]
    keys = [key for key in keys if "suppression_history" not in key] + [f"commits/days/url/{ago(1)}.json"]
    for key in keys:
        harm(filled.home / key)
    found = filled.call("verify")
    assert found.returncode == 1
    assert [key for key in keys if key not in found.stderr] == []
    assert inspection.known_damage(filled.warehouse)
    repaired = filled.call("verify", "--repair")
    assert repaired.returncode == 0, repaired.stderr
    assert contents(filled) == before
    assert_open_tables_are_right(filled)
    assert (filled.call("verify").returncode, inspection.known_damage(filled.warehouse)) == (0, [])


@pytest.mark.system
def test_repair_touches_only_what_is_affected(filled):
    def written():
        return {path: path.stat().st_mtime_ns for path in filled.home.glob("objects/**/*.parquet")}

    filled.publish()
    before = written()
    flip(filled.home / filled.warehouse.day("url", ago(1)).files["listings"][0])
    assert filled.call("verify", "--repair").returncode == 0
    rewritten = {path.parent.name for path, at in written().items() if before.get(path) != at}
    assert {name for name in rewritten if "=" in name or "history" in name} == {f"feed_date={ago(1)}"}


@pytest.mark.parametrize(
    "lost", ["manifest.json", *(pytest.param(more, marks=pytest.mark.system) for more in ("*.json", "**/*.json"))]
)
def test_a_lost_manifest_is_an_error_until_a_write_remakes_it(filled, lost, tmp_path):
    before = contents(filled)
    for path in filled.home.glob(f"commits/{lost}"):
        path.unlink()
    done = filled.call("export", "list", "--out", tmp_path / "list.txt")
    assert (done.returncode, "manifest.json is missing" in done.stderr) == (1, True)
    assert not (tmp_path / "list.txt").exists()
    assert "manifest.json is missing" in filled.call("verify").stderr
    assert filled.call("watch", "all", "--where", "true").returncode == 0
    assert contents(filled) == before


@pytest.mark.parametrize("harm", [flip, lambda path: path.unlink()], ids=["damaged", "missing"])
@pytest.mark.system
def test_no_open_table_is_made_from_a_damaged_day(filled, harm):
    shutil.rmtree(filled.home / "tables/rejects")
    harm(filled.home / (key := filled.warehouse.day("url", ago(200)).files["rejects"][0]))
    (sentence,) = publish_catalog(filled.warehouse, filled.settings)
    assert key in sentence
    assert filled.call("verify").returncode == 0


@pytest.mark.parametrize("table", ["stix_objects", "url_report_history"])
@pytest.mark.system
def test_an_old_file_that_is_gone_stops_no_publish(filled, table):
    (filled.home / (key := filled.warehouse.published()[table][0])).unlink()
    filled.load(ago(3), [indicator("new.example")])
    damage = publish_indicators(filled.warehouse, filled.settings) + publish_catalog(filled.warehouse, filled.settings)
    assert damage == [f"{key} is missing. It has been remade."]
    assert filled.call("verify").returncode == 0


@pytest.mark.system
def test_a_publish_builds_on_no_damaged_file(filled):
    before = contents(filled)
    for table in filled.warehouse.published():
        flip(filled.home / filled.warehouse.published()[table][0], 0.3)
    filled.load(ago(3), [indicator("old.example")])
    filled.answer("file", "a" * 64, {"summary": {"sha256": "a" * 64}})
    damage = publish_indicators(filled.warehouse, filled.settings) + publish_reports(filled.warehouse, filled.settings)
    damage += publish_catalog(filled.warehouse, filled.settings)
    assert all("is damaged" in sentence and "remade" in sentence for sentence in damage)
    assert damage
    after = contents(filled)
    assert all(
        set(before[view]) <= set(after[view]) for view in before.keys() - {"indicators", "withheld", "feed_days"}
    )
    assert filled.call("rebuild").returncode == 0
    assert contents(filled) == after


@pytest.mark.system
def test_a_damaged_package_is_downloaded_again_and_then_forgotten(filled, sim):
    before = contents(filled)
    flip(filled.home / (key := filled.warehouse.day("url", ago(1)).revision))
    repaired = filled.call("verify", "--repair")
    assert (repaired.returncode, "`ioclake run` downloads it again" in repaired.stderr) == (1, True)
    assert key in inspection.known_damage(filled.warehouse)[0]
    assert contents(filled) == before
    sim.per_day = 13  # other bytes, so the damaged file stays
    filled.configure(sim, recheck=False).call("run", "--from", ago(2), "--no-enrich")
    assert [(request.api, request.subject) for request in sim.requests] == [("url_feed", ago(1))]
    assert (filled.call("verify").returncode, inspection.known_damage(filled.warehouse)) == (0, [])


@pytest.mark.system
def test_a_damaged_batch_costs_no_report_and_can_be_given_up(lake):
    for number in range(10):
        lake.answer("domain", f"{number}.example", {"data": {"threat_types": ["C2"]}})
        if number == 8:
            lake.publish()
            flip(batch := min(lake.home.glob("raw/answers/*/*")))
    lake.publish()
    assert lake.rows("SELECT count(*) FROM domain_reports") == [(10,)]
    assert batch.name in lake.call("rebuild").stderr
    assert lake.rows("SELECT count(*) FROM domain_reports") == [(10,)]
    assert lake.call("verify", "--repair").returncode == 1
    assert lake.call("verify", "--accept-loss").returncode == 2
    assert lake.call("verify", "--repair", "--accept-loss").returncode == 0
    assert (lake.call("verify").returncode, inspection.known_damage(lake.warehouse)) == (0, [])


@pytest.mark.system
def test_a_batch_damaged_before_it_was_read_costs_only_its_own_answers_until_restored(lake):
    for number in range(3):
        lake.answer("domain", f"{number}.example", {"data": {"threat_types": ["C2"]}})
    flip(batch := min(lake.home.glob("raw/answers/*/*")))
    assert batch.name in publish_reports(lake.warehouse, lake.settings)[0]
    assert publish_reports(lake.warehouse, lake.settings) == []
    assert batch.name in inspection.known_damage(lake.warehouse)[0]
    assert lake.rows("SELECT outcome FROM api_calls ORDER BY value") == [("unconfirmed",), ("answered",), ("answered",)]
    flip(batch)
    lake.publish()
    assert lake.rows("SELECT outcome FROM api_calls") == [("answered",)] * 3
    assert inspection.known_damage(lake.warehouse) == []


@pytest.mark.system
def test_an_old_days_truncated_record_stops_no_download(filled, sim):
    filled.publish()
    (filled.home / f"commits/days/url/{ago(200)}.json").write_text('{"feed":"u')
    assert len(inspection.known_damage(filled.warehouse)) == 1
    filled.configure(sim).call("run", "--from", ago(3), "--no-enrich")
    assert filled.rows("SELECT count(DISTINCT feed_date) FROM listings") == [(4,)]
    assert filled.call("verify").returncode == 0


def test_the_daily_slices_cover_everything_in_a_month(filled, monkeypatch):
    filled.publish()
    keys = [key for key in in_use(filled) if key.startswith(("raw/feeds", "raw/answers", "raw/ledger", "objects/"))]
    for key in keys:
        flip(filled.home / key)
    start, known = calendar.now(), []
    for day in (*range(1, 20), 25, 30):
        monkeypatch.setattr(calendar, "now", lambda day=day: start + timedelta(days=day))
        known.append(check_slice(filled.warehouse).keys() & keys)
        assert check_slice(filled.warehouse) == {}
    assert len(known[0]) < len(keys) / 3
    assert known[-1] == set(keys)


def test_a_day_is_checked_before_it_expires(filled, monkeypatch):
    filled.publish()
    flip(filled.home / (key := filled.warehouse.day("hash", ago(2)).revision))
    day, later = ago(2), calendar.now() + timedelta(days=85)
    monkeypatch.setattr(calendar, "now", lambda: later)
    (sentence,) = verify_daily(filled.warehouse, filled.settings)
    assert key in sentence
    assert not filled.warehouse.day("hash", day).downloaded


def test_what_is_stored_but_not_published_is_known(filled):
    assert inspection.unpublished(filled.warehouse) == []
    filled.answer("domain", "b.example", {"data": {}})
    assert "1 batch of answers" in inspection.unpublished(filled.warehouse)[0]
    publish_reports(filled.warehouse, filled.settings)
    assert "catalog.duckdb and tables/" in inspection.unpublished(filled.warehouse)[0]
    filled.publish()
    assert inspection.unpublished(filled.warehouse) == []


def test_a_clock_that_was_ahead_is_noticed_and_misorders_nothing(filled, monkeypatch):
    assert inspection.clock_behind(filled.warehouse) == []
    day, ahead = ago(200), calendar.now() + timedelta(days=3)
    with monkeypatch.context() as patch:
        patch.setattr(calendar, "now", lambda: ahead)
        filled.suppress("old.example", "a mistake")
        filled.load(day, [indicator("old.example"), indicator("first.example")])
    assert "is behind the warehouse" in inspection.clock_behind(filled.warehouse)[0]
    assert filled.call("suppress", "old.example", "--undo").returncode == 0
    filled.load(day, [indicator("old.example"), indicator("second.example")])
    assert filled.call("rebuild").returncode == 0
    with ioclake.connect(filled.home) as connection:
        query = "SELECT value, suppressed FROM indicators WHERE first_seen = ? ORDER BY value"
        assert connection.execute(query, [day]).fetchall() == [("old.example", False), ("second.example", False)]
