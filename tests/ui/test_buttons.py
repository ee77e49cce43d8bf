"""The real web server and daemon, driven through Chromium. One server serves the tests, which run in order."""

import re
import signal
from http.server import BaseHTTPRequestHandler

import dagster as dg
import pytest
from msgspec.structs import replace

from ioclake.settings import Secret
from ioclake_pipelines.simulator import Simulator
from tests.daemon import back_off, descendants, is_running, open_instance, stop_ui
from tests.days import serve
from tests.lake import Lake, ago, wait_for
from tests.loopback import served
from tests.ui.browser import Ui, chromium, expect
from tests.webhook import webhook

pytestmark = pytest.mark.system

UNCHANGED, EMPTIED, INTERRUPTED, FAILED_IN_COMMAND = map(ago, (2, 3, 4, 5))
BROKEN, HUGE = ago(7), ago(6)
LOAD, REFETCH = "/locations/ioclake/jobs/load_feeds", "/locations/ioclake/jobs/refetch_feeds"


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("ui") / "lake")
    with Simulator(per_day=12) as sim, webhook() as (address, alerts), chromium() as page:
        lake.configure(sim, heal_seconds=8, budget_file=10, budget_url=10, budget_domain=0, budget_ip=0)
        lake.configure(webhook_url=Secret(address))
        sim.fail("html", "url_feed", FAILED_IN_COMMAND)
        assert lake.call("run", "--from", ago(5), "--no-enrich").returncode == 1
        sim.heal()
        back_off(lake)  # or the sensor would load the days before anybody could click
        with open_instance(lake) as instance:
            ui = Ui(page, lake, sim, instance, alerts)
            try:
                ui.see("/runs", "This page needs a token")
                page.goto(ui.link)
                yield ui
            finally:
                page.goto("about:blank")
                stop_ui(lake, ui.process, signal.SIGINT)
    assert sim.feed_token not in lake.log.read_text()


@pytest.fixture(autouse=True)
def _around_each_test(ui, tmp_path):
    back_off(ui.lake)  # afresh, since the pause for the oldest days is half an hour
    yield
    ui.page.screenshot(path=tmp_path / "page.png")  # for whoever looks into a failure


def day_page(day, asset="url_listings"):
    return f"/assets/{asset}?view=partitions&partition={day}"


class BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<p>Another site")

    def log_message(self, *_):
        pass


def test_another_page_in_the_same_browser_cannot_use_the_cookie(ui):
    opens = """url => new Promise(done => {
        const socket = new WebSocket(url, 'graphql-ws');
        socket.onopen = () => done(true);
        socket.onerror = () => done(false);
    })"""
    websocket, query = f"ws://127.0.0.1:{ui.port}/graphql", f"{ui.url}/graphql?query=%7Bversion%7D"
    ui.see("/server_info", "dagster_version")
    assert ui.page.evaluate("url => fetch(url).then(reply => reply.status)", query) == 200
    ui.see("/runs", "Runs")
    assert ui.page.evaluate(opens, websocket)
    with served(BlankPage) as other:
        ui.page.goto(f"http://{other}/")
        assert not ui.page.evaluate(opens, websocket)
        with ui.page.expect_response(query) as reply:
            ui.page.evaluate("url => { location = url }", query)
        assert reply.value.status == 403
        ui.page.get_by_text("answers only its own pages").wait_for()


def test_a_commands_run_shows_alerts_once_and_can_be_executed_again(ui):
    ui.settle(lambda: ui.instance.get_runs(dg.RunsFilter(job_name="command")))
    (run,) = ui.instance.get_runs(dg.RunsFilter(job_name="command"))
    ui.see(day_page(ago(1)), "Materialized (4)", "Downloaded.")
    ui.see(f"/runs/{run.run_id}", "RUN_FAILURE", f"url {FAILED_IN_COMMAND}: The service sent no ZIP")
    before = ui.sim.count()
    assert ui.outcome(ui.launch("Re-execute")) == "SUCCESS"
    assert (ui.sim.count(), ui.statuses()["url", FAILED_IN_COMMAND]) == (before + 1, "loaded")
    assert sum(f"url {FAILED_IN_COMMAND}: The service sent no ZIP" in text for text in ui.alerts) == 1


def test_a_backfill_counts_each_day_and_a_red_one_can_be_retried(ui):
    ui.sim.fail("server_error", "url_feed", BROKEN)
    serve(ui.sim, HUGE, 200)
    backfill = ui.materialize(LOAD, f"[{BROKEN}...{HUGE}]")
    assert ui.outcome(backfill) == "COMPLETED_FAILED"
    ui.see(f"/runs/b/{backfill}", "100% completed")
    expect(ui.page.get_by_role("row").last.get_by_role("cell")).to_have_text([re.compile("."), "2", "0", "1", "1"])
    ui.see(day_page(BROKEN), "Materialized (6)", "Failed (1)")
    ui.settle(lambda: any(f"url {BROKEN}: The service sent no ZIP" in text for text in ui.alerts))

    ui.sim.heal()
    assert ui.outcome(ui.materialize("/assets/url_listings", BROKEN)) == "SUCCESS"
    ui.settle(lambda: ui.statuses()["url", BROKEN] == "loaded")


@pytest.mark.parametrize(
    ("days", "status"), [(ago(10), "SUCCESS"), (f"[{ago(9)}...{ago(8)}]", "COMPLETED_SUCCESS")], ids=["one", "two"]
)
def test_materialize_all_on_the_lineage_succeeds_and_spends_no_quota(ui, days, status):
    assert ui.outcome(ui.materialize("/asset-groups", days)) == status
    assert ui.sim.count("url") == ui.sim.count("file") == 0
    ui.see("/assets/raw_answers", "0 of 10", "backlog by endpoint")
    ui.see("/assets/exports", "IOCLAKE_EXPORTS names no format")


def test_a_refetch_says_what_came_of_it_and_an_interrupted_one_leaves_the_day_green(ui):
    serve(ui.sim, EMPTIED, 0)
    ui.sim.fail("stall", "url_feed", INTERRUPTED)
    before = ui.sim.count("url_feed")
    assert ui.outcome(ui.materialize(REFETCH, f"[{EMPTIED}...{UNCHANGED}]")) == "COMPLETED_SUCCESS"
    ui.see(day_page(UNCHANGED), "Downloaded again, and unchanged")
    ui.see(day_page(EMPTIED), "was set aside")

    run_id = ui.materialize(REFETCH, INTERRUPTED)
    ui.page.goto("about:blank")
    wait_for(lambda: ui.sim.count("url_feed") == before + 3, 300)
    # As the system's out-of-memory killer would. The next start finds the run dead.
    family = descendants(ui.process.pid)
    ui.process.kill()
    ui.process.wait()
    link = ui.link
    ui.start()
    ui.sim.heal()
    assert (ui.link, [pid for pid in family if is_running(pid)]) == (link, [])
    assert ui.outcome(run_id) in ("FAILURE", "CANCELED")
    ui.see(day_page(INTERRUPTED), "Materialized (10)", "Failed (0)")  # the cookie has outlived the restart


def test_a_failed_check_says_what_is_wrong_and_checks_run_alone(ui):
    ui.see("/assets/indicators?view=checks&checkDetail=coverage", "Fails when", "The service will soon drop")
    assert "No person is needed" not in ui.page.inner_text("body")
    ui.see("/assets/url_listings?view=checks&checkDetail=volume")
    assert ui.outcome(ui.launch("Execute all")) == "SUCCESS"
    ui.see("/assets/url_listings?view=checks&checkDetail=volume", "Fails when a day")
    expect(ui.page.get_by_text("Succeeded", exact=True).first).to_be_visible()


def test_the_job_enrich_spends_quota_and_shows_no_key(ui):
    ui.see("/locations/ioclake/jobs/enrich")
    assert ui.outcome(ui.launch("Materialize all")) == "SUCCESS"
    assert ui.sim.count("url") == 9
    ui.see("/assets/raw_answers", "9 of 10")
    ui.see("/locations/ioclake/resources/ioclake_service", "IOCLAKE_API_KEY")
    assert ui.sim.api_key not in ui.page.content()


def test_the_sensor_loads_gaps_in_ranges_and_heals_a_failing_day(ui):
    def loaded():
        return list(ui.statuses().values()).count("loaded")

    ui.page.goto("about:blank")
    ui.sim.fail("html", "url_feed", ago(15), times=4)
    for record in (ui.lake.warehouse.day(feed, ago(age)) for age in range(11, 21) for feed in ("hash", "url")):
        ui.lake.warehouse.commit(record.key, replace(record, tries=0, tried_at=None))
    ui.settle(lambda: loaded() == 40)
    assert len(ui.instance.get_runs(dg.RunsFilter(tags={"dagster/sensor_name": "heal_gaps"}))) < 10
    ui.see(day_page(ago(15)), "Materialized (20)", "Failed (0)", "rejects")
