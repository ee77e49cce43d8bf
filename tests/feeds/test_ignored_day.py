"""A warehouse that was filled while the service ignored the day asked for, and sent yesterday's package each time."""

import os
from datetime import timedelta

from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.feeds.records import read_record
from tests.days import load, set_clock, shown
from tests.lake import Lake, ago


def test_such_a_day_is_due_at_once_when_the_parameter_changes_and_lost_once_it_expires(lake, sim, monkeypatch):
    lake.configure(sim, feed_date_parameter="date")
    day, expired = ago(5), ago(91)
    assert load(lake, day).outcome == "failed"
    record = read_record(lake.warehouse, "url", day)
    assert not gaps.is_due(record, lake.settings)
    with monkeypatch.context() as earlier:
        set_clock(earlier, -1)
        load(lake, expired)

    assert gaps.is_due(record, lake.configure(feed_date_parameter="time").settings)
    assert load(lake, day).outcome == "loaded"
    assert shown(lake, day, "status, note") == ("loaded", None)
    assert shown(lake, expired, "status, listings") == ("lost", None)


def test_the_days_that_release_0_2_missed_heal_on_the_next_run(tmp_path, sim, releases):
    lake = Lake(tmp_path / "old", create=False).configure(sim)
    sim.per_day, sim.clock_offset = 3, timedelta(days=-1)
    a_day_ago = {"TEST_CLOCK_OFFSET": str(float(os.environ["TEST_CLOCK_OFFSET"]) - 86_400)}
    run = "run", "--no-enrich", "--to", ago(88)
    done = lake.cli(*run, variables=releases("0.2.0") | a_day_ago | {"IOCLAKE_FEED_DATE_PARAMETER": ""})
    assert "0 of 8 packages are loaded" in done.stderr

    sim.clock_offset = timedelta()
    done = lake.call(*run)
    assert (done.returncode, "6 of 6 packages are loaded" in done.stderr) == (0, True), done.stderr
    assert [lake.call(command).returncode for command in ("verify", "rebuild")] == [0, 0]
    days = "SELECT list(value ORDER BY value) AS listed FROM listings GROUP BY feed, feed_date"
    assert lake.rows(f"SELECT count(*), count(DISTINCT listed) FROM ({days})") == [(6, 6)]
    assert lake.rows("SELECT DISTINCT status, feed_date FROM feed_days WHERE status IN ('lost', 'failed')") == [
        ("lost", ago(91))
    ]
