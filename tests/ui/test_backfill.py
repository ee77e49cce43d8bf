"""The real web server and daemon, driven through Chromium. The screenshots stay in the test's temporary folder."""

import shutil
import signal

import dagster as dg
import duckdb
import pytest

from ioclake.settings import Secret
from tests.daemon import dagster, is_idle, open_instance, serving
from tests.lake import ago, wait_for
from tests.webhook import webhook

pytestmark = pytest.mark.ui

BAD_DAY = ago(25)


@pytest.fixture
def page():
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "this test needs chromium on PATH"
    expect.set_options(timeout=120_000)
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


def loaded_days(lake):
    if not (lake.home / "catalog.duckdb").exists():
        return 0
    with duckdb.connect(lake.home / "catalog.duckdb", read_only=True) as connection:
        return connection.execute("SELECT count(DISTINCT (feed, feed_date)) FROM listings").fetchone()[0]


def test_a_backfill_survives_a_failing_day_and_the_daemon_heals_it(lake, sim, page, tmp_path):
    from playwright.sync_api import expect

    sim.fail("html", "url_feed", BAD_DAY)
    with webhook() as (address, alerts), open_instance(lake) as instance:
        lake.configure(sim, heal_seconds=3, webhook_url=Secret(address))
        # Left on, the sensor would have loaded the days before anybody could click.
        dagster(lake, "sensor", "stop", "heal_gaps")
        dagster(lake, "schedule", "stop", "daily_enrichment")
        with serving(lake, signal.SIGINT) as url:
            page.goto(f"{url}/locations/ioclake/jobs/load_feeds")
            page.get_by_role("button", name="Materialize all").click()
            page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
            page.get_by_role("button", name="Launch backfill").click()
            wait_for(instance.get_backfills)
            page.goto("about:blank")  # its polling would take a core from the runs

            wait_for(lambda: loaded_days(lake) == 179 and is_idle(instance), 900)
            assert lake.rows("SELECT feed, feed_date, status FROM feed_days WHERE status <> 'loaded'") == [
                ("url", BAD_DAY, "failed")
            ]
            assert len(instance.fetch_materializations(dg.AssetKey("indicators"), limit=9).records) == 1
            assert sim.count("url") == sim.count("file") == 0
            wait_for(lambda: any(f"url {BAD_DAY}: The service sent no ZIP" in text for text in alerts))

            page.goto(f"{url}/assets/url_listings?view=partitions")
            expect(page.get_by_text("Materialized (89)")).to_be_visible()
            expect(page.get_by_text("Failed (1)")).to_be_visible()
            page.screenshot(path=tmp_path / "partitions.png")
            page.goto(f"{url}/assets/url_listings")
            expect(page.get_by_text("rejects", exact=True).first).to_be_visible()
            expect(page.get_by_text("valid_until").first).to_be_visible()
            page.screenshot(path=tmp_path / "overview.png")
            page.mouse.move(640, 300)
            page.mouse.wheel(0, 5000)
            page.wait_for_timeout(3000)
            page.screenshot(path=tmp_path / "counts.png")
            page.goto("about:blank")

            dagster(lake, "sensor", "start", "heal_gaps")
            tries = lake.warehouse.day("url", BAD_DAY).tries
            wait_for(lambda: lake.warehouse.day("url", BAD_DAY).tries > tries, 300)
            sim.heal()
            wait_for(lambda: loaded_days(lake) == 180, 600)
            assert len(instance.get_materialized_partitions(dg.AssetKey("url_listings"))) == 90
    assert sim.feed_token not in lake.log.read_text()
