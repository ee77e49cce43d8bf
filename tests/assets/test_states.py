"""Green means that the data is there, and red names the cause. tests/ui shows the same in a browser."""

import dagster as dg

from ioclake.settings import Secret
from ioclake.sources.feeds import FEEDS
from ioclake_pipelines.simulator import zipped
from ioclake_pipelines.steps import loading
from ioclake_pipelines.steps.step import Step
from tests.assets.deployment import Deployment, cause, checks, made, observed
from tests.lake import ago, bundle, indicator
from tests.webhook import webhook

URL = ["raw_url_feed", "url_listings"]


def test_either_asset_loads_the_day_and_a_job_or_a_config_fetches_it_again(lake, sim):
    daemon = Deployment(lake.configure(sim))
    both = {(name, str(ago(5))) for name in URL}
    assert set(made(daemon.load(5, assets=["url_listings"]))) == both
    assert set(made(daemon.load(5, assets=["raw_url_feed"], job="refetch_feeds"))) == both
    assert daemon.load(5, assets=URL, ops={"url_feed": {"config": {"refetch": True}}}).success
    assert sim.count() == 3


def test_a_held_day_turns_green_again_after_a_refetch_that_failed(lake, sim):
    def status():
        partitions = daemon.definitions.resolve_assets_def("url_listings").partitions_def
        found = daemon.instance.get_status_by_partition(dg.AssetKey("url_listings"), [str(ago(5))], partitions)
        return found[str(ago(5))].value

    lake.configure(sim).load(ago(5), [indicator("a.example")])
    daemon = Deployment(lake)
    sim.fail("html")
    daemon.execute("refetch_feeds", {"dagster/partition": str(ago(5))}, assets=URL)
    assert status() == "FAILED"
    daemon.sense("heal_gaps")
    assert status() == "MATERIALIZED"


def test_a_day_that_is_not_published_is_no_success_and_no_alert(lake, sim):
    sim.fail("unpublished", "url_feed")
    with webhook() as (url, alerts):
        daemon = Deployment(lake.configure(sim, webhook_url=Secret(url)))
        waiting = daemon.load(1, assets=URL)
        daemon.sense("alert_on_failure")
        assert "does not have this day" in cause(waiting)
        assert (alerts, daemon.sense("refresh_when_settled")) == ([], [])

        sim.fail("html", "hash_feed")
        daemon.load(1)
        daemon.sense("alert_on_failure")
        assert (len(alerts), "HTML" in alerts[0], "does not have" in alerts[0]) == (1, True, False)
        assert len(daemon.sense("refresh_when_settled")) == 1  # so that feed_days shows the failure


def test_whatever_cannot_load_names_its_cause_and_leaves_the_checks_green(lake, sim):
    daemon = Deployment(lake.configure(sim, feed_token=Secret("not-the-right-one")))
    for failed, sentence in [
        (daemon.load(5, assets=URL), "refused the feed token"),
        (daemon.load(5, assets=URL, ops={"url_feed": {"config": {"import_file": "absent.zip"}}}), "absent.zip"),
        (daemon.execute("load_feeds", assets=URL), "No day was chosen"),
    ]:
        assert (sentence in cause(failed), made(failed)) == (True, {})
        assert [one.passed for one in checks(failed).values()] == [True] * 3


def test_a_bad_day_is_flagged_though_a_later_run_ended_first(lake, sim, monkeypatch):
    many = bundle([indicator(f"http://h{number}.example/") for number in range(200)])
    sim.packages["url", ago(5)] = zipped("url", ago(5), many)
    daemon, load_day = Deployment(lake.configure(sim)), loading.load_day

    def overtaken(*arguments, **options):
        monkeypatch.setattr(loading, "load_day", load_day)
        assert checks(daemon.load(8, 6, assets=URL))["url_listings", "volume"].passed
        return load_day(*arguments, **options)

    monkeypatch.setattr(loading, "load_day", overtaken)
    assert daemon.load(5, assets=URL).success
    volume = dg.AssetCheckKey(dg.AssetKey("url_listings"), "volume")
    assert daemon.instance.get_latest_asset_check_evaluation_record(volume).status.value == "FAILED"


def test_quota_and_backlog_show_before_enrichment_and_when_it_fails(lake, sim):
    lake.configure(sim, budget_domain=10).load(ago(1), [indicator(f"d{number}.example") for number in range(20)])
    daemon = Deployment(lake)
    published = daemon.execute("publish")
    assert {"domain today": "0 of 10", "backlog": 20}.items() <= observed(published)["raw_answers"].items()
    assert "names no format" in made(published)["exports", None]["outcome"]
    columns = made(published)["reports", None]["domain_reports columns"].columns
    assert all(column.description for column in columns)

    sim.fail("server_error", "domain", "d0.example")
    sim.fail("server_error", "domain", "d19.example")
    failed = daemon.execute("enrich", ops={"raw_answers": {"config": {"values": ["d0.example", "d1.example"]}}})
    assert "1 domain query failed" in cause(failed)
    assert observed(failed)["raw_answers"]["domain today"] == f"{sim.count('domain')} of 10"
    assert ("raw_answers", None) not in made(failed)
    assert len(daemon.sense("refresh_when_settled")) == 1


def test_the_daemon_spends_nothing_at_a_wrong_base_path(lake, sim):
    lake.configure(sim, base_url=f"{sim.url}/v2").load(ago(95), [indicator("a.example")])
    daemon = Deployment(lake)
    list(
        loading.load_days(
            Step(lake.warehouse, lake.settings), [(feed, ago(age)) for age in range(1, 15) for feed in FEEDS]
        )
    )
    assert "Check IOCLAKE_BASE_URL" in cause(daemon.execute("enrich", assets=["raw_answers"]))
    assert sim.count() == 28


def test_days_loaded_elsewhere_show_and_are_published_once(lake):
    lake.load(ago(3), [indicator("a.example")])
    daemon = Deployment(lake)
    for _ in range(2):
        daemon.sense("heal_gaps")
    (record,) = daemon.instance.fetch_materializations(dg.AssetKey("url_listings"), limit=9).records
    assert record.partition_key == str(ago(3))

    busy = daemon.start("load_feeds")
    assert daemon.sense("refresh_when_settled") == []
    daemon.instance.delete_run(busy.run_id)
    daemon.start("enrich")  # feed data never waits for it
    (request,) = daemon.sense("refresh_when_settled")
    assert daemon.execute("publish", request.tags).success
    assert (daemon.sense("refresh_when_settled"), lake.rows("SELECT value FROM indicators")) == ([], [("a.example",)])
    assert daemon.execute("publish", assets=["indicators"]).success
    assert len(daemon.sense("refresh_when_settled")) == 1


def test_publishing_that_was_killed_is_tried_once_more(lake):
    daemon, requests = Deployment(lake), []
    for _ in range(2):
        daemon.instance.report_run_failed(daemon.start("publish", requests[0].tags if requests else None), "Killed.")
        requests += daemon.sense("refresh_when_settled")
    assert len(requests) == 1
