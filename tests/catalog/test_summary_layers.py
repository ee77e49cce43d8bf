"""Publishing a few days into a history gives what summing it afresh gives, and reads little of it."""

from unittest import mock

from ioclake.catalog.indicators import SUMMARY, SUPERSEDED_ROWS
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.publish.indicators import publish_indicators
from tests.lake import ago, indicator


def many(name, count):
    return [indicator(f"http://{name}{number}.example/") for number in range(count)]


def publish(lake):
    publish_indicators(lake.warehouse, lake.settings)
    return lake.warehouse.published()


def test_a_large_layer_stays_until_enough_of_it_is_superseded(lake):
    for age in (9, 8, 7):
        lake.load(ago(age), many(f"day{age}-", 100))
    (large,) = publish(lake)[SUMMARY.name]

    lake.load(ago(6), many("day9-", 5) + many("new", 5))
    files = publish(lake)
    assert (files[SUMMARY.name][0], len(files[SUMMARY.name]), len(files[SUPERSEDED_ROWS.name])) == (large, 2, 1)

    lake.load(ago(5), many("day8-", 5))
    files = publish(lake)
    assert large not in files[SUMMARY.name]
    assert lake.rows("SELECT count(*) FROM _summary_layers") == [(305,)]

    lake.load(ago(4), many("big", 200))
    assert len(publish(lake)[SUMMARY.name]) == 1
    assert lake.rows("SELECT count(*), sum(days_listed) FROM indicators") == [(505, 515)]


def test_only_the_days_that_bear_on_a_new_one_are_read(lake):
    for age in range(2, 8):
        lake.load(ago(age), many(f"day{age}-", 3))
    publish(lake)
    revocation = indicator("http://day6-1.example/", modified=f"{ago(1)}T00:00:00Z", revoked=True) | {"pattern": None}
    lake.load(ago(1), [revocation, *many("day3-", 1)])
    with mock.patch.object(Warehouse, "check", autospec=True, side_effect=Warehouse.check) as check:
        publish(lake)
    read = " ".join(key for call in check.call_args_list for key in call.args[1])
    assert [age for age in range(1, 8) if f"feed_date={ago(age)}" in read] == [1, 3, 6]
    assert lake.rows("SELECT host FROM indicators WHERE revoked") == [("day6-1.example",)]
