"""The schedules, sensors and checks, evaluated as the daemon would."""

import os
import subprocess
import sys
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

import dagster as dg
import pytest

from ioclake import calendar
from ioclake.settings import Secret
from ioclake_pipelines import build_definitions
from ioclake_pipelines.alerts.webhook import send_alert
from ioclake_pipelines.assets import jobs
from ioclake_pipelines.simulator import zipped
from tests.assets.deployment import Deployment, cause, checks, hold, made
from tests.lake import ago, bundle, indicator
from tests.webhook import webhook


def spans(requests):
    ages = [[(calendar.today() - day).days for day in jobs.days_of(request)] for request in requests]
    return [
        (span, sorted(key.path[0] for key in request.asset_selection)[0])
        for span, request in zip(ages, requests, strict=True)
    ]


def test_the_code_location_loads_with_its_automation_on(lake):
    script = """if True:
        import dagster as dg
        from ioclake_pipelines.definitions import defs
        dg.Definitions.validate_loadable(defs)
        assert all(spec.description for spec in defs.resolve_all_asset_specs())
        print(*sorted(spec.key.path[0] for spec in defs.resolve_all_asset_specs()))
        print(*{one.default_status.value for one in [*defs.schedules, *defs.sensors]})
    """
    assert subprocess.check_output([sys.executable, "-c", script], env=lake.environment, text=True).splitlines() == [
        "catalog exports hash_listings indicators raw_answers raw_hash_feed raw_url_feed reports sightings "
        "url_listings",
        "RUNNING",
    ]
    root = Path(__file__).parents[2]
    assert "ioclake_pipelines.definitions" in (root / "workspace.yaml").read_text()
    assert os.path.samefile(root / "dagster.yaml", root / "pipelines/ioclake_pipelines/ui/dagster.yaml")  # noqa: PTH121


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
    assert daemon.execute("enrich", request.tags).success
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
    for minute in range(32):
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


def test_checks_notice_volume_rejects_coverage_and_drift(lake, sim):
    def serve(age, values):
        sim.packages["url", ago(age)] = zipped("url", ago(age), bundle([indicator(value) for value in values]))

    for age in (2, 3, 4):
        serve(age, [f"http://h{number}.example/" for number in range(40)])
    serve(1, [text for n in range(170) for text in (f"http://h{n}.example/", f"[file:hashes.MD5 = '{n}']")])
    daemon = Deployment(lake.configure(sim))
    usual = checks(daemon.execute("load_feeds", jobs.span_tags([ago(4), ago(2)])))
    assert [one.passed for one in usual.values()] == [True] * 6
    assert usual["url_listings", "stix2_sample"].metadata["conforming"].value == 15
    assert "Yesterday's url" in checks(daemon.execute("publish"))["indicators", "coverage"].metadata["findings"].value

    odd = checks(daemon.execute("load_feeds", jobs.span_tags([ago(1)])))
    assert {key for key, one in odd.items() if not one.passed} == {
        ("url_listings", "volume"),
        ("url_listings", "reject_share"),
    }

    hold(lake, range(5, 90))
    published = checks(daemon.execute("publish"))
    assert f"hash {ago(90)}" in published["indicators", "coverage"].metadata["findings"].value
    assert published["reports", "answer_drift"].passed
    hold(lake, [90])
    lake.answer("domain", "a.example", {"response_code": 200, "data": {"verdict": "benign", "novelty": 1}})
    published = checks(daemon.execute("publish"))
    assert (published["indicators", "coverage"].passed, published["reports", "answer_drift"].passed) == (True, False)


def test_exports_named_in_the_settings_are_refreshed(lake):
    lake.configure(exports=("list:domain",)).load(ago(1), [indicator("a.example"), indicator("192.0.2.1")])
    assert Deployment(lake).execute("publish").success
    assert [path.read_text() for path in (lake.home / "exports").glob("[!.]*")] == ["a.example\n"]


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
    daemon.sense("alert_on_failure")
    daemon.sense("alert_on_expiry")
    daemon.sense("alert_on_expiry")
    failure, loss = alerts
    assert f"url {ago(88)}: The service sent no ZIP" in failure
    assert f"url {ago(88)} (until {ago(-2)})" in loss


def test_a_run_from_the_command_line_alerts_too(lake, sim, alerts):
    sim.fail("html", "url_feed")
    assert lake.configure(sim).call("run", "--from", ago(1), "--no-enrich").returncode == 1
    loss, failure = alerts
    assert f"url {ago(90)} (until {ago(0)})" in loss
    assert "an HTML page" in failure


def test_text_in_an_alert_cannot_mention_or_link(lake, alerts):
    send_alert(lake.settings, "<!channel> & <http://a.example|here>")
    assert alerts[0].endswith("&lt;!channel&gt; &amp; &lt;http://a.example|here&gt;")


def test_the_hunt_comes_before_enrichment_and_its_failure_holds_nothing_up(lake, sim, alerts, tmp_path):
    (tmp_path / "dns.log").write_text("a look-up of z.example\n")
    lake.configure(sim, budget_domain=1).load(ago(1), [indicator("a.example"), indicator("z.example")])
    lake.load(ago(1), [indicator("b.example")], "hash")
    assert Deployment(lake).schedule("daily_sightings", 3) == []

    daemon = Deployment(lake.configure(logs=(str(tmp_path / "dns.log"), str(tmp_path / "absent/*.log"))))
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


def test_damage_is_flagged_and_alerted_once_and_the_later_steps_still_run(lake, alerts):
    record = lake.configure(exports=("list:domain",)).load(ago(89), [indicator("a.example")])
    (lake.home / record.revision).write_text("rot")
    for _ in range(2):
        result = Deployment(lake).execute("publish")
        assert record.revision in checks(result)["catalog", "undamaged"].metadata["findings"].value
        assert made(result)["exports", None] == {"list:domain": 1}
    assert [record.revision in text for text in alerts] == [True]


def test_a_wrong_clock_fails_the_run_and_loses_no_day(lake, sim):
    sim.clock_offset = timedelta(hours=5)
    done = lake.configure(sim).call("run", "--from", ago(3), "--to", ago(3), "--no-enrich")
    assert (done.returncode, done.stderr.count("Error: This machine's clock")) == (1, 1)
    assert lake.rows("SELECT count(*) FROM feed_days WHERE status = 'loaded'") == [(2,)]
