import os
import signal
import subprocess

import dagster as dg
import pytest
from msgspec.structs import replace

from ioclake import calendar
from ioclake_pipelines.feeds import gaps
from tests.cluster.servers import free_ports
from tests.daemon import SCRIPTS, descendants, example_project, is_running, open_instance, serving, wait_for_ui
from tests.lake import Lake, ago, indicator, wait_for

pytestmark = pytest.mark.system


def back_off(lake, before):
    """These gaps count as just tried, so that the sensor leaves them."""
    for record in gaps.window_of(gaps.recent_records(lake.warehouse), lake.settings):
        if record.day < before:
            lake.warehouse.commit(record.key, replace(record, tries=30, tried_at=calendar.now()))


def test_it_starts_after_a_kill_and_shows_days_that_no_run_of_its_own_loaded(lake, sim):
    back_off(lake, calendar.today())
    lake.configure(sim, heal_seconds=3)
    (port,) = free_ports(1)
    killed = lake.start("ui", "--port", port)
    try:
        wait_for_ui(lake, killed, port)
        family = descendants(killed.pid)
    finally:
        killed.kill()
        killed.wait()
    lake.load(ago(95), [indicator("a.example")])
    with serving(lake, port=port), open_instance(lake) as instance:
        assert [pid for pid in family if is_running(pid)] == []
        wait_for(lambda: instance.get_latest_materialization_event(dg.AssetKey("catalog")), 600)
        assert instance.get_materialized_partitions(dg.AssetKey("url_listings")) >= {str(ago(95))}
    # At a quarter past the hour, the schedule may have loaded yesterday too.
    assert ("a.example",) in lake.rows("SELECT value FROM indicators")
    assert "Enrichment runs once a day" in lake.log.read_text()


def test_a_hosts_daemon_loads_and_publishes(sim, tmp_path):
    project, environment = example_project(tmp_path, sim)
    lake = Lake(project / "intel-data")
    back_off(lake, ago(2))
    command = [SCRIPTS / "dagster-daemon", "run", "-m", "host_project.definitions"]
    with (
        dg.DagsterInstance.from_config(str(project)) as instance,
        lake.log.open("w") as log,
        subprocess.Popen(
            command, cwd=project, env=environment, stdout=log, stderr=log, start_new_session=True
        ) as daemon,
    ):
        try:
            wait_for(lambda: instance.get_latest_materialization_event(dg.AssetKey(["intel", "catalog"])), 900)
        finally:
            os.killpg(daemon.pid, signal.SIGKILL)
        assert {run.job_name for run in instance.get_runs()} >= {"intel_load_feeds", "intel_publish"}
        assert instance.get_latest_materialization_event(dg.AssetKey("indicators")) is None
    assert lake.rows("SELECT DISTINCT feed_date FROM listings ORDER BY 1") == [(ago(2),), (ago(1),)]
    assert sim.feed_token not in lake.log.read_text()
