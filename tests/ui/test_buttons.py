"""The real web server and daemon, driven through Chromium.

One server serves every test. Each fixture presses several buttons at once, and the tests read what came of it.
"""

import re
import shutil
import signal

import dagster as dg
import duckdb
import pytest

from ioclake.settings import Secret
from ioclake_pipelines.simulator import Simulator, zipped
from tests.daemon import dagster, is_idle, open_instance, serving
from tests.lake import Lake, ago, bundle, indicator, wait_for
from tests.webhook import webhook

pytestmark = pytest.mark.system

HELD, REFETCHED, CONFIGURED, WITHDRAWN = map(ago, (1, 2, 3, 4))
BROKEN, HUGE, ABSENT, STUBBORN = map(ago, (13, 10, 21, 40))


class Ui:
    def __init__(self, page, url, lake, sim, instance, alerts):
        self.page, self.url, self.lake, self.sim, self.instance, self.alerts = page, url, lake, sim, instance, alerts

    def see(self, path, *texts):
        self.page.goto(self.url + path)
        for text in texts:
            self.page.get_by_text(text).first.wait_for()

    def reexecute(self, run, how):
        self.see(f"/runs/{run.run_id}", "RUN_FAILURE")
        self.page.get_by_role("button", name="Re-execute").locator("xpath=following::button").first.click()
        return self.launch(how, "menuitem")

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()

    def launch(self, button, role="button"):
        """Returns the id of the run or backfill."""

        def launched():
            runs = [run.run_id for run in self.instance.get_runs() if not run.tags.keys() & _NOT_BY_HAND]
            return {*runs, *(backfill.backfill_id for backfill in self.instance.get_backfills())}

        before = launched()
        self.press(button, role)
        (new,) = wait_for(lambda: self.page.wait_for_timeout(300) or launched() - before, 300)
        return new

    def materialize(self, path, days, config=None):
        self.see(path)
        self.press("Materialize")
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_role("textbox").first.fill(str(days))
        self.page.keyboard.press("Enter")
        if config:
            dialog.get_by_text("Config", exact=True).click()
            self.press("Add config")
            self.page.locator(".CodeMirror").last.click()
            self.page.keyboard.insert_text(config)
            self.page.wait_for_timeout(3000)  # the editor passes its text on after a pause
            self.press("Save config")
        return self.launch(re.compile("^Launch"))

    def settle(self, condition=lambda: True):
        self.page.goto("about:blank")  # its polling would take a core from the runs
        wait_for(lambda: condition() and is_idle(self.instance), 1800)

    def statuses(self):
        """As a reader of catalog.duckdb sees them."""
        with duckdb.connect(self.lake.home / "catalog.duckdb", read_only=True) as connection:
            rows = connection.execute("SELECT feed, feed_date, status FROM feed_days").fetchall()
        return {(feed, day): status for feed, day, status in rows}

    def requests(self, day):
        return sum(request.subject == day for request in self.sim.requests)


_NOT_BY_HAND = {"dagster/backfill", "dagster/sensor_name", "dagster/schedule_name"}


def expect(locator):
    """An assertion that waits, since the parts of a page arrive one by one."""
    from playwright import sync_api

    sync_api.expect.set_options(timeout=120_000)
    return sync_api.expect(locator)


@pytest.fixture(scope="module")
def page():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "this test needs chromium on PATH"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1400, "height": 760})
        page.set_default_timeout(120_000)
        outside = []
        page.route(
            lambda url: not url.startswith("http://127.0.0.1:"),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        yield page
        assert outside == []


@pytest.fixture(scope="module")
def ui(page, tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("ui") / "lake")
    with Simulator(per_day=12) as sim, webhook() as (address, alerts):
        lake.configure(sim, heal_seconds=3, budget_file=10, budget_url=10, budget_domain=0, budget_ip=0)
        assert lake.call("run", "--from", WITHDRAWN, "--no-enrich").returncode == 0
        lake.configure(webhook_url=Secret(address))
        # Left on, the sensor would have loaded the days before anybody could click.
        dagster(lake, "sensor", "stop", "heal_gaps")
        dagster(lake, "schedule", "stop", "daily_enrichment")
        with open_instance(lake) as instance, serving(lake, signal.SIGINT) as url:
            yield Ui(page, url, lake, sim, instance, alerts)
            page.goto("about:blank")
    assert sim.feed_token not in lake.log.read_text()


@pytest.fixture(scope="module")
def backfills(ui):
    ui.sim.fail("server_error", "url_feed", BROKEN)
    ui.sim.fail("unpublished", "hash_feed", ABSENT)
    many = bundle([indicator(f"http://h{number}.example/") for number in range(200)])
    ui.sim.packages["url", HUGE] = zipped("url", HUGE, many)
    job = "/locations/ioclake/jobs/load_feeds"
    launched = [ui.materialize(job, f"[{ago(first)}...{ago(last)}]") for first, last in ((14, 10), (22, 20))]
    ui.settle(lambda: all(ui.instance.get_backfill(one).status.value.startswith("COMPLETED") for one in launched))
    return launched


def test_a_backfill_counts_each_day_and_only_the_real_failure_alerts(ui, backfills):
    for backfill, counts in zip(backfills, (["5", "0", "4", "1"], ["3", "0", "2", "1"]), strict=True):
        ui.see(f"/runs/b/{backfill}", "100% completed")
        cells = ui.page.get_by_role("row").last.get_by_role("cell")
        expect(cells).to_have_text([re.compile("."), *counts])
    ui.see(f"/assets/url_listings?view=partitions&partition={BROKEN}", "Materialized (11)", "Failed (1)")
    ui.page.get_by_text("View logs").click()
    ui.page.get_by_text(f"url {BROKEN}: The service sent no ZIP").first.wait_for()
    ui.settle(lambda: ui.statuses()["url", BROKEN] == "failed" and any(f"url {BROKEN}:" in one for one in ui.alerts))
    assert not [text for text in ui.alerts if f"hash {ABSENT}:" in text]


def test_the_backlog_shows_before_any_enrichment_and_exports_are_not_made(ui, backfills):
    ui.see("/assets/raw_answers", "0 of 10", "backlog by endpoint")
    ui.see("/assets/exports", "Never materialized")
    ui.see("/assets/reports", "file_reports columns")
    ui.see("/locations/ioclake/schedules/daily_enrichment", "Enriches once a day")
    assert ui.sim.count("url") == ui.sim.count("file") == 0


@pytest.fixture(scope="module")
def presses(ui, backfills):
    ui.sim.heal()
    ui.sim.fail("unpublished", "url_feed", WITHDRAWN)
    ui.sim.fail("server_error", "url")
    refetch = "/locations/ioclake/jobs/refetch_feeds"
    ids = {
        "listings": ui.materialize("/assets/url_listings", BROKEN),
        "raw": ui.materialize("/assets/raw_hash_feed", ABSENT),
        "held": ui.materialize("/assets/raw_url_feed", HELD),
        "refetch": ui.materialize(refetch, REFETCHED),
        "withdrawn": ui.materialize(refetch, WITHDRAWN),
        "config": ui.materialize("/assets/url_listings", CONFIGURED, "ops: {url_feed: {config: {refetch: true}}}"),
    }
    ui.see("/assets/raw_answers")
    ids["enrich"] = ui.launch("Materialize")
    ui.settle()
    return {name: ui.instance.get_run_by_id(run_id) for name, run_id in ids.items()}


def test_a_red_day_becomes_queryable_from_either_asset(ui, presses):
    assert (presses["listings"].is_success, presses["raw"].is_success) == (True, True)
    ui.settle(lambda: ui.statuses()["url", BROKEN] == ui.statuses()["hash", ABSENT] == "loaded")
    ui.see("/assets/hash_listings?view=partitions", "Materialized (12)", "Failed (0)")


def test_a_held_day_says_so(ui, presses):
    assert (presses["held"].is_success, ui.requests(HELD)) == (True, 2)
    ui.see(f"/assets/raw_url_feed?view=partitions&partition={HELD}", "Already held", "run refetch_feeds")
    ui.see(f"/runs/{presses['held'].run_id}?levels=info", f"url {HELD}: Already held")


def test_fetching_again_is_a_job_or_a_config_and_fails_on_a_404(ui, presses):
    assert (presses["refetch"].is_success, ui.requests(REFETCHED)) == (True, 4)
    assert (presses["config"].is_success, ui.requests(CONFIGURED)) == (True, 3)
    ui.see(f"/runs/{presses['withdrawn'].run_id}", "Failure", "the package that is held stays loaded")


def test_a_bad_day_stays_flagged_and_execute_all_runs_the_checks(ui, presses):
    for execute in (False, True):
        ui.see("/assets/url_listings?view=checks&checkDetail=volume")
        if execute:
            run_id = ui.launch("Execute all")
            ui.settle()
            assert ui.instance.get_run_by_id(run_id).is_success
            ui.see("/assets/url_listings?view=checks&checkDetail=volume")
        ui.page.get_by_text(f"url {HUGE}: It has 200 listings").wait_for()
        expect(ui.page.get_by_text("Succeeded", exact=True)).to_have_count(2)


def test_a_failed_enrichment_shows_its_quota_and_backlog(ui, presses):
    assert presses["enrich"].is_failure
    ui.see("/assets/raw_answers", "backlog by endpoint")
    assert ui.sim.count("url") > 0
    expect(ui.page.get_by_role("row").filter(has_text="url today")).to_contain_text(f"{ui.sim.count('url')} of 10")
    ui.see("/locations/ioclake/resources/ioclake_service", "IOCLAKE_API_KEY")
    assert ui.sim.api_key not in ui.page.content()


def test_the_sensor_loads_the_rest_in_ranges_and_heals_a_failing_day(ui, presses, tmp_path):
    def loaded():
        return list(ui.statuses().values()).count("loaded")

    ui.sim.heal()
    ui.sim.fail("html", "url_feed", STUBBORN)
    ui.page.goto("about:blank")
    dagster(ui.lake, "sensor", "start", "heal_gaps")
    ui.settle(lambda: loaded() == 179 and ui.lake.warehouse.day("url", STUBBORN).tries > 1)
    assert ui.statuses()["url", STUBBORN] == "failed"
    assert len(ui.instance.get_runs(dg.RunsFilter(tags={"dagster/sensor_name": "heal_gaps"}))) < 20
    # The day whose refetch failed is red too, until it is materialized again.
    ui.see(f"/assets/url_listings?view=partitions&partition={ago(5)}", "Materialized (88)", "Failed (2)", "rejects")
    ui.page.screenshot(path=tmp_path / "partitions.png")  # for docs/images

    ui.sim.heal()
    ui.settle(lambda: loaded() == 180)
    assert len(ui.instance.get_materialized_partitions(dg.AssetKey("url_listings"))) == 90


def test_a_commands_run_alerts_once_and_can_be_executed_again_from_its_failure(ui):
    ui.sim.fail("html", "url_feed", HELD)
    assert ui.lake.call("run", "--from", HELD, "--refetch", "--no-enrich").returncode == 1
    failed = ui.instance.get_runs(dg.RunsFilter(job_name="load_feeds", statuses=[dg.DagsterRunStatus.FAILURE]))[0]
    ui.sim.heal()
    before = ui.requests(HELD)
    run_id = ui.reexecute(failed, "From failure")
    ui.settle()
    assert (ui.instance.get_run_by_id(run_id).is_success, ui.requests(HELD)) == (True, before + 1)
    assert sum(f"url {HELD}: The service sent no ZIP" in text for text in ui.alerts) == 1
