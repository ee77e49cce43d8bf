"""Runs from the command line, as the daemon shows them."""

import dagster as dg

from ioclake.settings import Secret
from tests.assets.deployment import Deployment, cause
from tests.lake import ago
from tests.webhook import webhook


def test_a_command_shows_once_with_its_log_days_and_checks_and_is_not_alerted_again(lake, sim):
    sim.fail("html", "url_feed")
    with webhook() as (url, alerts):
        lake.configure(sim, webhook_url=Secret(url))
        assert lake.call("run", "--from", ago(1), "--no-enrich").returncode == 1
        assert not (lake.home / "dagster").exists()
        daemon, requests = Deployment(lake, key_prefix="a"), sim.count()
        (request,) = daemon.sense("a_show_commands")
        shown = daemon.execute("a_command", request.tags, ops=request.run_config["ops"])
        daemon.sense("a_alert_on_failure")
    assert (f"url {ago(1)}: The service sent no ZIP" in cause(shown), sim.count()) == (True, requests)
    assert any("1 of 2 packages are loaded" in entry.user_message for entry in daemon.instance.all_logs(shown.run_id))
    assert sum("sent no ZIP" in text and "failed" in text for text in alerts) == 1
    listings = dg.AssetKey(["a", "hash_listings"])
    assert daemon.instance.get_materialized_partitions(listings) == {str(ago(1))}
    assert daemon.instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(listings, "volume"))
    assert daemon.sense("a_show_commands") == []

    gone = daemon.execute("a_command", ops={"a__ioclake_command": {"config": {"journal": "raw/ioclake.json"}}})
    assert "keeps the last 100 commands" in cause(gone)
