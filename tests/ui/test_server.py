import dagster as dg
import pytest
from msgspec.structs import replace

from ioclake import calendar
from ioclake_pipelines.feeds import gaps
from tests.cluster.servers import free_ports
from tests.daemon import descendants, is_running, open_instance, serving, wait_for_ui
from tests.lake import ago, indicator, wait_for

pytestmark = pytest.mark.ui


def test_it_starts_after_a_kill_and_shows_days_that_no_run_of_its_own_loaded(lake, sim):
    # Every gap counts as just tried, so that the sensor loads nothing.
    for record in gaps.window(lake.warehouse):
        lake.warehouse.commit(record.key, replace(record, tries=30, tried_at=calendar.now()))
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
    assert lake.rows("SELECT value FROM indicators") == [("a.example",)]
    assert "Enrichment runs once a day" in lake.log.read_text()
