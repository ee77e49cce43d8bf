"""Packages that are not final."""

import json
import shutil
from datetime import timedelta
from itertools import permutations

import pytest

import ioclake
from ioclake import calendar
from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.feeds.load import Outcome
from ioclake_pipelines.simulator.packages import zipped
from tests.days import hold, load, look_again, serve, set_clock, shown, urls
from tests.lake import Lake, ago, bundle

THIN = "The package has 4 listings, against about 40 on nearby days."


@pytest.fixture
def lake(lake, sim):
    return lake.configure(sim)


def packages(lake, day):
    return sorted(lake.home.glob(f"raw/feeds/feed=url/feed_date={day}/*"))


def restored_from_raw(lake, home):
    shutil.copytree(lake.home / "raw", home / "raw")
    restored = Lake(home)
    done = restored.call("rebuild")
    assert done.returncode == 0, done.stderr
    return restored


def test_empty_and_thin_packages_are_doubted_and_fetched_until_the_real_ones_come(lake, sim, tmp_path):
    sim.per_day = 40
    sim.fail("empty_package", "hash_feed", ago(1), times=2)
    sim.fail("thin_package", "url_feed", ago(1), times=2)
    run = ("run", "--from", ago(4), "--no-enrich")
    doubted = "SELECT feed, feed_date, status FROM feed_days WHERE doubt IS NOT NULL ORDER BY feed"

    done = lake.call(*run)
    assert (done.returncode, f"hash {ago(1)} is doubted" in done.stderr) == (0, True), done.stderr
    assert lake.rows(doubted) == [("hash", ago(1), "loaded"), ("url", ago(1), "loaded")]
    (tmp_path / "proxy.log").write_text("GET http://unlisted.example/\n")
    for search in (("lookup", "unlisted.example"), ("hunt", "proxy.log")):
        assert f"Doubted in the url feed (empty or thin, so perhaps incomplete), 1 day: {ago(1)}." in (
            lake.call(*search).stderr
        )
    assert "yesterday is doubted" in lake.call("status").stdout.splitlines()[0]

    assert (lake.call(*run).returncode, sim.count(), len(packages(lake, ago(1)))) == (0, 8 + 2, 1)
    assert (lake.call(*run).returncode, sim.count(), lake.rows(doubted)) == (0, 8 + 4, [])
    assert shown(lake, ago(1))[0] > 30
    assert "Doubted" not in lake.call("lookup", "unlisted.example").stderr
    assert not look_again(lake)


@pytest.mark.parametrize("order", [0, 3, 5])
def test_the_order_of_arrival_does_not_matter(lake, sim, order):
    hold(lake, sim, dict(list(permutations([(ago(10), 4), (ago(11), 40), (ago(9), 40)]))[order]))
    assert shown(lake, ago(10)) == (4, THIN)
    assert shown(lake, ago(9)) == (40, None)


def test_a_week_of_thin_packages_does_not_become_the_norm(lake, sim):
    hold(lake, sim, {ago(age): 4 if age <= 6 else 40 for age in range(1, 16)})
    assert shown(lake, ago(1)) == (4, THIN)


def test_a_smaller_day_and_a_lone_day_are_not_doubted_but_an_empty_one_is(lake, sim):
    hold(lake, sim, {ago(5): 40, ago(6): 10, ago(7): 40, ago(40): 1, ago(70): 0})
    assert [shown(lake, ago(age))[1] for age in (6, 40, 70)] == [None, None, "The package is empty."]


def test_the_daemon_backs_off_from_a_doubted_day(lake, sim, monkeypatch):
    hold(lake, sim, {ago(10): 0})
    start, tried = calendar.now(), []
    for minute in range(1, 65):
        monkeypatch.setattr(calendar, "now", lambda minute=minute: start + timedelta(minutes=minute, seconds=minute))
        if gaps.is_due(lake.warehouse.day("url", start.date() - timedelta(days=10)), lake.settings):
            tried += [minute for _ in look_again(lake)]
    assert tried == [2, 6, 14, 30, 62]


def test_a_quiet_day_settles_and_gets_one_last_look(lake, sim, monkeypatch, tmp_path):
    quiet, looks = ago(90), []
    set_clock(monkeypatch, -20)
    hold(lake, sim, {quiet: 4, quiet + timedelta(1): 40, quiet + timedelta(2): 40})
    for days in range(-19, 1):
        set_clock(monkeypatch, days)
        looks += [days for _ in look_again(lake)]
        if days in (-18, -17):
            assert shown(lake, quiet) == (4, THIN if days == -18 else None)
    assert looks == [-19, -18, -17, -6]
    assert len(packages(lake, quiet)) == 1
    assert shown(restored_from_raw(lake, tmp_path / "restored"), quiet) == (4, None)


def test_the_last_look_can_still_bring_the_real_package(lake, sim, monkeypatch):
    day = ago(88)
    for days in (-20, -16):
        set_clock(monkeypatch, days)
        hold(lake, sim, {day: 0})
    serve(sim, day, 40)
    assert not look_again(lake)
    set_clock(monkeypatch)
    assert look_again(lake)[day].outcome == Outcome.LOADED
    assert shown(lake, day) == (40, None)


@pytest.mark.parametrize(("changing", "doubt"), [("listings", THIN), ("bundle id", None)])
def test_only_the_same_listings_settle_a_day(lake, sim, monkeypatch, changing, doubt):
    day = ago(20)
    hold(lake, sim, {ago(21): 40, ago(22): 40})
    for days in range(-4, 1):
        set_clock(monkeypatch, days)
        content = json.loads(bundle(urls(4, str(days) * (changing == "listings"))))
        sim.packages["url", day] = zipped("url", day, json.dumps(content | {"id": f"bundle--{days}"}).encode())
        load(lake, day)
    assert shown(lake, day) == (4, doubt)


def test_a_second_look_brings_a_correction_and_stores_nothing_unchanged(lake, sim, monkeypatch):
    corrected, repacked, backfilled = ago(3), ago(4), ago(20)
    set_clock(monkeypatch, -2)
    for day in (corrected, repacked, backfilled):
        load(lake, day)
    first = shown(lake, corrected)[0]
    assert not look_again(lake)
    sim.fail("corrected_package", "url_feed", corrected)
    sim.fail("repacked", "url_feed", repacked)
    set_clock(monkeypatch, -1)
    assert not look_again(lake.configure(recheck=False))
    outcomes = {day: result.outcome for day, result in look_again(lake.configure(recheck=True)).items()}
    assert outcomes == {corrected: Outcome.LOADED, repacked: Outcome.HELD}
    assert shown(lake, corrected)[0] < first
    assert [len(packages(lake, day)) for day in (corrected, repacked)] == [2, 1]
    set_clock(monkeypatch)
    assert not look_again(lake)


def test_a_failed_second_look_fails_nothing_and_is_given_up_after_a_week(lake, sim, monkeypatch):
    day = ago(9)
    set_clock(monkeypatch, -8)
    load(lake, day)
    sim.fail("html")
    set_clock(monkeypatch, -1)
    result = look_again(lake)[day]
    assert (result.outcome, "look for corrections failed" in result.messages[0]) == (Outcome.HELD, True)
    set_clock(monkeypatch)
    assert not look_again(lake)


def test_a_doubted_package_displaces_no_good_one_until_a_person_insists(lake, sim, tmp_path):
    day = ago(10)
    hold(lake, sim, {day: 40})
    serve(sim, day, 0)
    done = lake.call("run", "--from", day, "--to", day, "--refetch", "--no-enrich")
    _, doubted = packages(lake, day)
    assert (done.returncode, "stays loaded" in done.stderr, doubted.name in done.stderr) == (0, True, True)
    kept = (40, None, "A later package with 0 listings is doubted, and is not loaded.")
    assert shown(lake, day, "listings, doubt, note") == kept
    assert shown(restored_from_raw(lake, tmp_path / "a"), day, "listings, doubt, note") == kept

    assert lake.call("import", doubted, "--feed", "url", "--date", day, "--replace").returncode == 0
    assert not look_again(lake)
    assert shown(lake, day) == shown(restored_from_raw(lake, tmp_path / "b"), day) == (0, None)


@pytest.mark.parametrize(
    ("nearby", "held", "new", "loaded"),
    [
        (None, 40, 4, 40),
        (None, 40, 30, 30),
        (40, 20, 8, 20),  # thin only beside the other days, which a rebuild comes to later
        (10, 80, 10, 10),  # the first package was the wrong one
        (40, 8, 7, 7),
        (40, 8, 0, 8),
    ],
)
def test_which_revision_is_loaded(lake, sim, tmp_path, nearby, held, new, loaded):
    day = ago(10)
    hold(lake, sim, {day: held} | ({ago(8): nearby, ago(9): nearby} if nearby else {}))
    serve(sim, day, new)
    assert load(lake, day, refetch=True).outcome == (Outcome.LOADED if loaded == new else Outcome.SET_ASIDE)
    assert shown(lake, day)[0] == loaded
    if held == 20:
        assert shown(restored_from_raw(lake, tmp_path / "restored"), day)[0] == loaded


def test_days_that_come_later_bring_a_displaced_good_package_back(lake, sim):
    hold(lake, sim, {ago(10): 20})
    serve(sim, ago(10), 8)
    assert load(lake, ago(10), refetch=True).outcome == Outcome.LOADED
    hold(lake, sim, {ago(8): 40, ago(9): 40})
    look_again(lake)
    assert shown(lake, ago(10)) == (20, None)


def test_an_import_outlasts_a_doubted_download_but_not_the_real_one(lake, sim):
    day = ago(10)
    lake.load(day, urls(30, "imported"))
    hold(lake, sim, {day: 0})
    assert shown(lake, day, "listings, source") == (30, "import")
    serve(sim, day, 40)
    assert "replaces the import" in look_again(lake)[day].messages[0]
    assert shown(lake, day, "listings, source") == (40, "download")


def test_a_refetch_is_loaded_though_the_clock_was_ahead_before(lake, sim, monkeypatch):
    day = ago(10)
    set_clock(monkeypatch, 3)
    hold(lake, sim, {day: 40})
    set_clock(monkeypatch)
    serve(sim, day, 41)
    assert load(lake, day, refetch=True).outcome == Outcome.LOADED
    assert shown(lake, day)[0] == 41


def test_an_upgrade_brings_back_what_the_release_displaced(sim, release, tmp_path):
    lake, day = Lake(tmp_path / "old", create=False).configure(sim), ago(10)
    run = ("run", "--from", day, "--to", day, "--no-enrich", "--refetch")
    for count in (40, 0):
        serve(sim, day, count)
        assert lake.cli(*run, variables=release).returncode == 0
    with ioclake.connect(lake.home) as as_released:
        assert (as_released.sql("FROM listings WHERE feed = 'url'").fetchall(), sim.count()) == ([], 4)
    assert lake.call(*run[:-1]).returncode == 0
    assert (shown(lake, day), sim.count()) == ((40, None), 4)  # the upgrade comes first, and needs no download
