"""What loading says of each day, and what it does about damage."""

import pytest

from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.feeds.load import Outcome
from ioclake_pipelines.feeds.parse import reparse, superseded
from ioclake_pipelines.service.transport import ServiceUnusable
from ioclake_pipelines.simulator.packages import zipped
from tests.days import hold, load, look_again, serve, set_clock, shown, urls
from tests.lake import ago, bundle


@pytest.fixture
def lake(lake, sim):
    return lake.configure(sim)


def test_each_outcome_is_told_apart(lake, sim):
    sim.fail("unpublished", "url_feed", ago(1))
    sim.fail("html", "url_feed", ago(2))
    sim.packages["url", ago(3)] = zipped("url", ago(3), b"not STIX")
    results = [load(lake, ago(age)) for age in (4, 4, 0, 1, 91, 2, 3)]
    outcomes = "loaded held unpublished unpublished expired failed failed"
    assert [result.outcome for result in results] == outcomes.split()
    assert "an HTML page" in results[-2].messages[0]
    assert "kept in raw/" in results[-1].messages[0]


def test_both_the_import_and_the_download_say_that_one_replaces_the_other(lake, sim, tmp_path):
    day = ago(10)
    (tmp_path / "mine.json").write_bytes(bundle(urls(3)))
    assert "will replace this import" in lake.call("import", "mine.json", "--feed", "url", "--date", day).stderr
    done = lake.call("run", "--from", day, "--to", day, "--no-enrich")
    assert f"url {day}: The download replaces the import" in done.stderr
    assert shown(lake, day, "source, note") == ("download", "The download replaced an import, which stays in raw/.")
    assert not load(lake, ago(200), import_file=tmp_path / "mine.json").messages


def test_an_old_days_damaged_record_stops_no_download_and_is_remade(lake, sim):
    record = lake.home / lake.load(ago(400), urls(3)).key
    lake.publish()
    record.write_bytes(record.read_bytes()[:40])
    done = lake.call("run", "--from", ago(1), "--no-enrich")
    assert (sim.count(), "It has been remade" in done.stderr) == (2, True), done.stderr
    assert shown(lake, ago(1), "status") == ("loaded",)
    assert lake.warehouse.day("url", ago(400)).listings == shown(lake, ago(400))[0] == 3


@pytest.mark.parametrize("served", [41, 42])
def test_a_damaged_package_keeps_its_tables_and_is_downloaded_again(lake, sim, served):
    day = ago(10)
    hold(lake, sim, {day: 40})
    serve(sim, day, 41)
    key = load(lake, day, refetch=True).package.key
    (lake.home / key).write_bytes(b"PK rubbish")
    reparse(lake.warehouse, [("url", day)])
    assert (shown(lake, day)[0], superseded(lake.warehouse, key)) == (41, False)
    serve(sim, day, served)
    assert list(look_again(lake)) == [day]
    assert shown(lake, day)[0] == served
    assert superseded(lake.warehouse, key) or (lake.home / key).read_bytes() == sim.packages["url", day]
    assert not look_again(lake)


def test_a_damaged_packages_tables_outlast_a_doubted_download(lake, sim):
    hold(lake, sim, {ago(10): 40})
    (lake.home / lake.warehouse.day("url", ago(10)).revision).unlink()
    reparse(lake.warehouse, [("url", ago(10))])
    serve(sim, ago(10), 0)
    assert look_again(lake)[ago(10)].outcome == Outcome.SET_ASIDE
    serve(sim, ago(10), 39)
    assert look_again(lake)[ago(10)].outcome == Outcome.LOADED


def test_a_wrong_base_url_is_named_until_it_is_changed(lake, sim):
    lake.configure(base_url=f"{sim.url}/v2")
    for age in range(1, 29):
        gaps.check_base_url(lake.warehouse, lake.settings)
        load(lake, ago(age))
    with pytest.raises(ServiceUnusable, match="IOCLAKE_BASE_URL"):
        gaps.check_base_url(lake.warehouse, lake.settings)
    assert lake.call("status").stdout.startswith("A person is needed: the base URL is probably wrong;")
    # The daemon enriches with the same asset as this command.
    lake.load(ago(200), urls(3))
    done = lake.call("enrich")
    assert (done.returncode, "IOCLAKE_BASE_URL" in done.stderr, sim.count()) == (1, True, 28)
    assert lake.rows("SELECT DISTINCT enrichment FROM indicators") == [("pending",)]
    gaps.check_base_url(lake.warehouse, lake.configure(sim).settings)


def test_a_try_stamped_by_a_wrong_clock_holds_no_day_back(lake, sim, monkeypatch):
    day = ago(10)
    sim.fail("unpublished")
    set_clock(monkeypatch, 3)
    record = load(lake, day).record
    assert (record.tries, gaps.is_due(record, lake.settings)) == (1, False)
    set_clock(monkeypatch)
    assert gaps.is_due(record, lake.settings)
    assert load(lake, day).outcome == Outcome.UNPUBLISHED
