import json
import os
import signal
import time

import dagster as dg
import pytest
from msgspec.structs import replace

from ioclake import calendar
from ioclake.sources.feeds import FEEDS
from ioclake_pipelines import build_definitions
from tests.cluster.cluster import cluster_lake, launch_backfill, worker
from tests.cluster.servers import BUCKET, s3_server
from tests.daemon import back_off, dagster, is_idle, open_instance, serving
from tests.lake import Lake, ago, bundle, indicator, wait_for

pytestmark = pytest.mark.system

DAYS = calendar.between(ago(3), ago(1))
STALLED = {ago(3), ago(2)}
BUDGETS = {"budget_file": 10, "budget_url": 10, "budget_domain": 0, "budget_ip": 0}


def tables(lake):
    found = lake.feed_tables()
    found["feed_days"] = [row for row in found["feed_days"] if row[1] in DAYS]
    return found | {"verdicts": lake.rows("SELECT value, enrichment, verdict FROM indicators ORDER BY ALL")}


def lose_a_run(lake, instance):
    """A run that was handed to the broker an hour ago, and that no worker has taken."""
    job = build_definitions(home=lake.home).resolve_job_def("publish")
    run = instance.create_run_for_job(job)
    starting = dg.DagsterEvent(dg.DagsterEventType.RUN_STARTING.value, job.name)
    instance.report_dagster_event(starting, run.run_id, timestamp=time.time() - 3600)
    return run


def test_a_backfill_on_two_workers_outlives_one_and_equals_a_local_run(tmp_path, sim):
    local = Lake(tmp_path / "local").configure(sim, **BUDGETS)
    assert local.call("run", "--from", DAYS[0]).returncode == 0
    sim.requests.clear()

    with cluster_lake(tmp_path) as lake, open_instance(lake) as instance:
        lake.configure(sim, heal_seconds=3, stall_seconds=60, timeout_seconds=900, **BUDGETS)
        back_off(lake)  # so that the sensor leaves the days to the backfill, until they have been tried
        lost = lose_a_run(lake, instance)
        # Two days' runs hang, each holding its day's lock, until both workers are busy.
        for day in STALLED:
            sim.fail("stall", "hash_feed", day)
        with (
            worker(lake, tmp_path / "kept", "dagster,enrichment"),
            worker(lake, tmp_path / "killed", "dagster") as doomed,
            serving(lake) as url,
        ):
            launch_backfill(url, DAYS)
            wait_for(lambda: STALLED.issubset(request.subject for request in sim.requests), 900)
            os.killpg(doomed.pid, signal.SIGKILL)
            for record in (lake.warehouse.day(feed, day) for feed in FEEDS for day in STALLED):
                if not record.revision:
                    lake.warehouse.commit(record.key, replace(record, tries=0, tried_at=None))
            sim.heal()
            loaded = "SELECT count(*) FROM feed_days WHERE status = 'loaded'"
            wait_for(lambda: is_idle(instance) and lake.rows(loaded) == [(2 * len(DAYS),)], 1800)
            assert instance.get_run_by_id(lost.run_id).is_failure
            assert sum(run.is_failure for run in instance.get_runs()) == 2
            assert sim.count() <= 2 * len(DAYS) + 2  # the stalled downloads at most are repeated

            dagster(lake, "job", "launch", "--job", "enrich")
            wait_for(lambda: is_idle(instance), 900)
            (run,) = [run for run in instance.get_runs() if run.job_name == "enrich"]
            assert (run.is_success, run.tags["dagster-celery/queue"]) == (True, "enrichment")
        assert tables(lake) == tables(local)

        # From another machine, the day's budget is seen to be spent.
        assert lake.cli("enrich").returncode == 0
        assert (sim.count("file"), sim.count("url")) == (9, 9)


def test_every_command_works_on_s3(tmp_path, sim, monkeypatch):
    (tmp_path / "old.json").write_bytes(bundle([indicator("old.example")]))
    (tmp_path / "dns.log").write_text("a look-up of old.example\n")
    with s3_server(tmp_path / "s3") as variables:
        for name, value in (variables).items():
            monkeypatch.setenv(name, value)
        lake = Lake(f"s3://{BUCKET}/it's a=lake").configure(sim, **BUDGETS)

        def succeed(*arguments):
            done = lake.call(*arguments)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        succeed("run", "--from", ago(1))
        succeed("import", "old.json", "--feed", "url", "--date", ago(100))
        succeed("export", "list", "--kind", "domain", "--out", "before.txt")
        succeed("suppress", "old.example", "--reason", "ours")
        succeed("rebuild")
        succeed("export", "list", "--kind", "domain", "--out", "after.txt")
        assert ["old.example" in (tmp_path / name).read_text() for name in ("before.txt", "after.txt")] == [True, False]
        succeed("report", "--out", "brief.html")
        assert "opens (format" in succeed("doctor")
        status = json.loads(lake.call("status", "--format", "json").stdout)
        assert (status["stale"], [reason["code"] for reason in status["reasons"]]) == (False, ["expiring"])
        assert "s3://" in succeed("sql", "--views")
        query = "FROM indicators WHERE suppressed"
        for command in (["lookup", "old.example"], ["hunt", "dns.log"], ["sql", query]):
            assert [hit["value"] for hit in json.loads(succeed(*command, "--format", "json"))] == ["old.example"]
