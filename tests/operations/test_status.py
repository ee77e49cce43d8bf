"""`status`, and the judgment that it shares with the webhook."""

import json
import os
import shutil
import subprocess
from datetime import timedelta

import pytest

from ioclake import calendar
from ioclake.settings import Secret
from ioclake.sources.feeds import FEEDS
from ioclake.storage.day_records import DayRecord
from ioclake_pipelines.enrichment.run import enrich
from ioclake_pipelines.feeds.packages import download_day
from ioclake_pipelines.operations.health import assess, tell_health
from ioclake_pipelines.service.feeds import FeedClient
from ioclake_pipelines.simulator import Simulator
from tests.days import hold, load, set_clock, urls
from tests.lake import COMMAND, Lake, ago, indicator
from tests.webhook import webhook

AGES = 1, 2, 3, *range(84, 91)


@pytest.fixture
def well(once, sim, tmp_path):
    """A warehouse that needs nobody: it has the newest days and those about to expire."""

    def build(folder):
        with Simulator(per_day=12) as simulator, pytest.MonkeyPatch.context() as patch:
            set_clock(patch, hour=0)  # so that a test may choose any hour without being behind the warehouse
            lake = Lake(folder / "lake").configure(simulator)
            for age in AGES:
                for feed in FEEDS:
                    load(lake, ago(age), feed)
            lake.publish()

    lake = Lake(shutil.copytree(once("well", build) / "lake", tmp_path / "well")).configure(sim)
    lake.publish()
    return lake


def status(lake):
    done = lake.call("status", "--format", "json")
    found = json.loads(done.stdout)
    assert done.returncode == found["person_needed"] == bool(found["reasons"])
    return found


def alert_health(warehouse, settings, **options):
    tell_health(warehouse, settings, assess(warehouse, settings), **options)


def codes(found):
    return [reason["code"] for reason in found["reasons"]]


def picked(lake, *fields):
    found = status(lake)
    return codes(found), *(found[field] for field in fields)


def forget(lake, day, feed="url"):
    shutil.rmtree(lake.home / f"raw/feeds/feed={feed}/feed_date={day}")
    blank = DayRecord(feed=feed, day=day)
    lake.warehouse.commit(blank.key, blank)


def test_gaps_with_time_to_spare_need_nobody_but_are_not_up_to_date(well):
    done = well.call("status")
    first = f"No person is needed yet: 160 packages are missing, and the first expires after {ago(-7)}."
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, first)
    assert "up to date" not in done.stdout


def test_a_whole_window_is_up_to_date(lake, sim, monkeypatch):
    monkeypatch.setattr(calendar, "WINDOW_DAYS", 2)
    for feed in FEEDS:
        hold(lake.configure(sim), sim, {ago(1): 3, ago(2): 3}, feed)
    lake.publish()
    done = lake.call("status")
    assert (done.returncode, done.stdout[:20], "up to date" in done.stdout) == (0, "No person is needed:", True)


def test_status_shows_gaps_budget_and_disk_and_that_days_are_about_to_expire(lake, sim):
    lake.configure(sim, budget_file=10, budget_url=10, budget_domain=10)
    for feed in FEEDS:
        load(lake, ago(1), feed), load(lake, ago(2), feed)
    lake.publish()
    enrich(lake.warehouse, lake.settings)
    sim.fail("html")
    load(lake, ago(90), "hash")
    lake.publish()
    found = status(lake)
    assert (codes(found), found["stale"], len(found["gaps"])) == (["expiring"], False, 176)
    assert found["gaps"][0] == {
        "feed": "hash",
        "feed_date": str(ago(90)),
        "status": "failed",
        "retrievable_until": str(ago(0)),
        "cause": "The service sent no ZIP, but an error (an HTML page, HTTP 200).",
    }
    assert found["budgets"][1]["spent"] == sim.count("url") == 9
    assert found["disk_bytes"]["raw"] == sum(path.stat().st_size for path in lake.home.glob("raw/**/*.*"))
    lines = lake.call("status").stdout.splitlines()
    assert lines[0] == "A person is needed: missing or doubted days are about to expire."
    assert lines[1] == (
        f"  The service will soon drop 14 packages that are not loaded: hash {ago(90)} (until {ago(0)}), "
        f"url {ago(90)} (until {ago(0)}), and 12 more, up to {ago(84)}. Run `ioclake run`."
    )
    assert "".join(line[11:].strip() for line in lines if line[:4] == "  20") == "!" + "." * 87 + "##" + "." * 88 + "##"


def test_status_is_stale_until_yesterday_is_loaded_and_published(well):
    forget(well, ago(1))
    well.publish()
    assert picked(well, "stale") == (["late"], True)
    load(well, ago(1))
    assert picked(well, "stale") == (["unpublished"], True)
    well.publish()
    assert picked(well, "stale") == ([], False)


@pytest.mark.parametrize(("age", "expected"), [(1, ["doubted"]), (83, []), (84, ["expiring"])])
def test_a_doubted_day_needs_a_person_when_it_is_yesterday_or_about_to_expire(well, sim, age, expected):
    if age in AGES:
        forget(well, ago(age))
    hold(well, sim, {ago(age): 0})
    well.publish()
    found = status(well)
    assert (codes(found), found["stale"], found["days"]["url"][str(ago(age))]) == (expected, False, "loaded")
    assert [(one["feed_date"], one["doubt"]) for one in found["doubted"]] == [(str(ago(age)), "The package is empty.")]


@pytest.mark.parametrize("stored", ["an old day", "an emptied day", "an unparsed package"])
def test_whatever_is_stored_but_not_published_needs_a_person(well, sim, stored):
    if stored == "an old day":
        well.load(ago(400), urls(1))
    elif stored == "an emptied day":
        well.load(ago(2), [])
    else:
        download_day(well.warehouse, FeedClient(well.settings), "url", ago(30))
    assert picked(well, "unpublished", "stale") == (["unpublished"], 1, False)


@pytest.mark.parametrize("record", [f"commits/days/url/{ago(2)}.json", "commits/manifest.json"])
def test_a_damaged_record_needs_a_person_and_does_not_stop_status(well, record):
    (well.home / record).write_text("{")
    assert codes(status(well))[0] == "damage"
    assert well.call("status").stdout.startswith("A person is needed: stored data is damaged")


@pytest.mark.parametrize("stored", ["an answer", "a suppression"])
def test_so_does_anything_else_that_readers_do_not_see(well, stored):
    if stored == "an answer":
        well.answer("url", "http://a.example/", {})
    else:
        well.suppress("a.example", "ours")
    assert codes(status(well)) == ["unpublished"]
    well.publish()
    assert codes(status(well)) == []


@pytest.mark.system
def test_a_damaged_package_needs_a_person_until_a_run_has_fetched_it_again(well, sim):
    (well.home / well.warehouse.day("url", ago(3)).revision).write_bytes(b"PK rubbish")
    well.call("verify", "--repair")
    assert codes(status(well)) == ["damage"]
    sim.fail("repacked")
    done = well.call("run", "--from", ago(3), "--to", ago(3), "--no-enrich")
    assert (done.returncode, sim.count(), codes(status(well))) == (0, 1, []), done.stderr


def test_a_clock_behind_the_warehouse_needs_a_person(well, monkeypatch):
    set_clock(monkeypatch, 3)
    load(well, ago(30))
    set_clock(monkeypatch)
    well.publish()
    assert codes(status(well)) == ["clock"]


def test_days_that_left_the_window_unfetched_are_lost(tmp_path, monkeypatch):
    earlier = calendar.now() - timedelta(days=3)
    with monkeypatch.context() as patch:
        patch.setattr(calendar, "now", lambda: earlier)
        lake = Lake(tmp_path / "older")
    lake.load(ago(92), [indicator("a.example")])
    lake.publish()
    rows = lake.rows("SELECT status FROM feed_days WHERE feed = 'url' ORDER BY feed_date LIMIT 4")
    assert rows == [("lost",), ("loaded",), ("lost",), ("missing",)]
    assert json.loads(lake.call("status", "--format", "json").stdout)["lost"] == 5


def test_status_shows_the_share_answered_and_a_backlog_that_only_grows(lake, sim):
    hold(lake.configure(sim, budget_url=10, budget_domain=100), sim, {ago(1): 30})
    lake.publish()
    enrich(lake.warehouse, lake.settings)
    lake.publish()
    url = status(lake)["budgets"][1]
    expected = {"recent": 30, "answered": 9, "arriving": 30, "days_needed": 3, "days_to_clear": None}
    assert {name: url[name] for name in expected} == expected
    shown = lake.call("status").stdout
    assert "never   30% (9 of 30)" in shown
    assert "The url backlog only grows: a day brings about 30 new requests, and IOCLAKE_BUDGET_URL leaves 9" in shown
    assert status(lake.configure(budget_url=40))["budgets"][1]["days_to_clear"] == 4
    assert "only grows" not in lake.call("status").stdout


def test_the_webhook_hears_once_a_day_and_of_a_late_yesterday_only_from_18(well, monkeypatch):
    forget(well, ago(1))
    well.publish()
    with webhook() as (url, texts):
        well.configure(webhook_url=Secret(url))
        heard = []
        for days, hour in [(0, 17), (0, 18), (0, 23), (1, 18), (1, 19)]:
            set_clock(monkeypatch, days, hour)
            alert_health(well.warehouse, well.settings)
            heard.append(len(texts))
    assert heard == [0, 1, 1, 2, 2]
    assert "Yesterday's url package is not loaded." in texts[0]


def test_the_webhook_hears_of_any_doubted_day(well, sim):
    hold(well, sim, {ago(40): 0})
    well.publish()
    with webhook() as (url, texts):
        alert_health(well.warehouse, well.configure(webhook_url=Secret(url)).settings)
    assert f"url {ago(40)} is doubted. The package is empty." in texts[0]


def test_the_daemon_alerts_for_stuck_publishing_but_not_for_work_under_way(lake, monkeypatch):
    set_clock(monkeypatch, hour=10)
    lake.load(ago(5), urls(1))
    with webhook() as (url, texts):
        for hour in (10, 12, 14):
            assert not texts
            set_clock(monkeypatch, hour=hour)
            alert_health(lake.warehouse, lake.configure(webhook_url=Secret(url)).settings, busy=True)
    assert (f"not yet published: url {ago(5)}" in texts[0], "soon drop" in texts[0]) == (True, False)


@pytest.mark.system
def test_whoever_cannot_write_the_warehouse_can_still_look_at_it(well, tmp_path):
    subprocess.run(["chmod", "-R", "a-w", well.home], check=True)
    # Root writes anywhere, unless it gives that up.
    user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    try:
        assert subprocess.run([*user, "touch", well.home / "probe"], capture_output=True).returncode
        for command in (["status"], ["report", "--out", "brief.html"], ["enrich", "--dry-run"]):
            done = subprocess.run([*user, *COMMAND, *command], env=well.environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
    finally:
        subprocess.run(["chmod", "-R", "u+w", well.home], check=True)
    assert (tmp_path / "brief.html").is_file()
