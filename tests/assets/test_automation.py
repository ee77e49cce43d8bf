"""The schedules, sensors and checks, evaluated as the daemon would."""

from datetime import UTC, datetime, time, timedelta

import dagster as dg
import pytest

from ioclake import calendar
from ioclake.settings import Secret
from ioclake_pipelines import build_definitions
from ioclake_pipelines.assets import jobs
from tests.assets.deployment import Deployment, cause, checks, hold, made
from tests.lake import ago, indicator
from tests.webhook import webhook


def spans(requests):
    ages = [[(calendar.today() - day).days for day in jobs.days_of(request)] for request in requests]
    return [
        (span, sorted(key.path[0] for key in request.asset_selection)[0])
        for span, request in zip(ages, requests, strict=True)
    ]


def test_coverage_and_drift_are_checked_also_without_their_assets(lake):
    lake.answer("domain", "a.example", {"response_code": 200, "data": {"verdict": "benign", "novelty": 1}})
    lake.publish_views()
    daemon = Deployment(lake)
    keys = {dg.AssetCheckKey(dg.AssetKey(a), b) for a, b in [("indicators", "coverage"), ("reports", "answer_drift")]}
    alone = daemon.execute("publish", checks=keys)
    found = {name: one.metadata["findings"].value for (_, name), one in checks(alone).items() if not one.passed}
    assert (made(alone), "Yesterday's url" in found["coverage"], "novelty" in found["answer_drift"]) == ({}, True, True)


def test_the_schedule_keeps_trying_until_yesterday_is_held_then_enriches_once(lake, sim):
    daemon = Deployment(lake.configure(sim, budget_file=2, budget_url=2, budget_domain=0, budget_ip=0))
    sim.fail("unpublished", "url_feed")
    (request,) = daemon.schedule("daily_feeds", 0)
    assert not daemon.execute("load_feeds", request.tags).success
    assert spans(daemon.schedule("daily_feeds", 1)) == [([1], "raw_url_feed")]
    assert [len(daemon.schedule("daily_enrichment", hour)) for hour in (1, 18)] == [0, 1]

    sim.heal()
    assert daemon.execute("load_feeds", request.tags).success
    assert daemon.schedule("daily_feeds", 2) == []
    (request,) = daemon.schedule("daily_enrichment", 2)
    assert daemon.execute("enrich", request.tags, assets=["raw_answers"]).success
    assert (daemon.schedule("daily_enrichment", 3), sim.count("url")) == ([], 2)


def test_gaps_heal_yesterday_first_then_nearest_to_expiry_and_back_off(lake, monkeypatch):
    hold(lake, set(range(1, 91)) - {1, 2, 40, *range(79, 91)})
    hold(lake, [40], ["hash"])
    daemon = Deployment(lake)
    assert spans(daemon.sense("heal_gaps")) == [
        ([1], "hash_listings"),
        (list(range(90, 80, -1)), "hash_listings"),
        ([80, 79], "hash_listings"),
        ([40], "raw_url_feed"),
        ([2], "hash_listings"),
    ]
    hold(lake, set(range(1, 91)) - {40})
    start, tried = datetime.combine(calendar.today(), time(0), UTC), []
    daemon.cursors.clear()
    for minute in (0, 1, 2, 5, 6, 13, 14, 29, 30):
        monkeypatch.setattr(calendar, "now", lambda minute=minute: start + timedelta(minutes=minute))
        tried += [minute] * len(daemon.sense("heal_gaps"))
    assert tried == [0, 2, 6, 14, 30]


def test_a_day_in_hand_is_left_alone_until_its_run_falls_silent(lake, monkeypatch):
    hold(lake, range(2, 91))
    daemon = Deployment(lake, build_definitions("other", home=lake.home))
    run, another_projects = (daemon.start(job, jobs.span_tags([ago(1)])) for job in ("load_feeds", "other_load_feeds"))
    for one in (run, another_projects):
        daemon.instance.report_engine_event("Working.", one)
    assert daemon.sense("heal_gaps") == daemon.schedule("daily_feeds", 5) == []
    monkeypatch.setattr("time.time", lambda: datetime.now(UTC).timestamp() + 3601)
    assert spans(daemon.sense("heal_gaps")) == [([1], "hash_listings")]
    assert daemon.instance.get_run_by_id(run.run_id).is_failure
    assert not daemon.instance.get_run_by_id(another_projects.run_id).is_finished


def test_materializing_days_spends_no_quota_and_makes_every_asset(lake, sim):
    daemon = Deployment(lake.configure(sim), dg.Definitions(jobs=[dg.define_asset_job("everything")]))
    one_day = made(daemon.execute("everything", {"dagster/partition": str(ago(1))}))
    assert {name for name, _ in one_day} == {spec.key.path[0] for spec in daemon.definitions.resolve_all_asset_specs()}
    assert daemon.execute("enrich", {"dagster/backfill": "abcdefgh"}, assets=["raw_answers"]).success
    assert (sim.count(), one_day["raw_answers", None]["backlog"] > 0) == (2, True)


@pytest.fixture
def alerts(lake):
    with webhook() as (url, texts):
        lake.configure(webhook_url=Secret(url))
        yield texts


def test_the_webhook_hears_of_failed_runs_and_once_a_day_of_days_about_to_be_lost(lake, sim, alerts):
    daemon = Deployment(lake.configure(sim))
    daemon.sense("alert_on_expiry")
    assert alerts == []  # a new warehouse's gaps are not yet news

    sim.fail("html", "url_feed")
    failed = daemon.execute("load_feeds", jobs.span_tags([ago(88)]))
    assert not failed.success
    address = lake.settings.webhook_url
    with webhook(500) as (broken, refused):
        lake.configure(webhook_url=Secret(broken))
        daemon.sense("alert_on_failure")
    assert (len(refused), alerts) == (1, [])
    lake.configure(webhook_url=address)
    daemon.sense("alert_on_failure")
    daemon.sense("alert_on_failure")
    daemon.sense("alert_on_expiry")
    daemon.sense("alert_on_expiry")
    failure, loss = alerts
    assert f"url {ago(88)}: The service sent no ZIP" in failure
    assert f"url {ago(88)} (until {ago(-2)})" in loss


def test_the_hunt_comes_before_enrichment_and_its_failure_holds_nothing_up(lake, sim, alerts, tmp_path):
    (tmp_path / "dns.log").write_text("a look-up of z.example\n")
    lake.configure(sim, budget_domain=1).load(ago(1), [indicator("a.example"), indicator("z.example")])
    lake.load(ago(1), [indicator("b.example")], "hash")
    daemon = Deployment(lake)
    assert daemon.schedule("daily_sightings", 3) == []

    lake.configure(logs=(str(tmp_path / "dns.log"), str(tmp_path / "absent/*.log")))
    assert daemon.schedule("daily_enrichment", 3) == []
    (request,) = daemon.schedule("daily_sightings", 3)
    assert "Check IOCLAKE_LOGS" in cause(daemon.execute("hunt_logs", request.tags))
    assert len(daemon.sense("refresh_when_settled")) == 1
    (request,) = daemon.schedule("daily_enrichment", 3)
    assert daemon.execute("enrich", request.tags).success
    assert lake.rows("SELECT value FROM api_calls") == [("z.example",)]
    assert ["z[.]example" in text for text in alerts] == [True]

    done = lake.configure(budget_domain=2, exports=("list:domain",)).call("run", "--to", ago(91))
    assert (done.returncode, done.stderr.count("Check IOCLAKE_LOGS")) == (1, 1)
    assert (sim.count("domain"), "Exported 3" in done.stderr) == (2, True)


@pytest.mark.system
def test_damage_is_flagged_and_alerted_once_and_the_later_steps_still_run(lake, alerts):
    record = lake.configure(exports=("list:domain",)).load(ago(89), [indicator("a.example")])
    (lake.home / record.revision).write_text("rot")
    daemon = Deployment(lake)
    for _ in range(2):
        result = daemon.execute("publish", assets=["catalog", "exports"])
        assert record.revision in checks(result)["catalog", "undamaged"].metadata["findings"].value
        assert made(result)["exports", None] == {"list:domain": 1}
    assert [record.revision in text for text in alerts] == [True]
