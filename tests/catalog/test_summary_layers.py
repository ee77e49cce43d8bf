"""Publishing a few days into a history gives what summing it afresh gives, and reads little of it."""

import random
from unittest import mock

import pytest

from ioclake.catalog.indicators import SUMMARY, SUPERSEDED_ROWS
from ioclake.catalog.indicators.tlp import TLP_2_IDS
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.publish.indicators import publish_indicators
from tests.lake import ago, indicator


def many(name, count):
    return [indicator(f"http://{name}{number}.example/") for number in range(count)]


def publish(lake):
    publish_indicators(lake.warehouse, lake.settings)
    differences = """
        WITH afresh AS (FROM _indicator_summary_on(current_date))
        (FROM afresh EXCEPT ALL FROM _indicator_summary) UNION ALL (FROM _indicator_summary EXCEPT ALL FROM afresh)
    """
    assert lake.rows(differences) == []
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


@pytest.mark.parametrize("seed", [0])
def test_any_days_added_or_replaced(lake, seed):
    chance = random.Random(seed)

    def made():
        maybe = {
            "valid_until": f"{ago(chance.randrange(-9, 9))}T00:00:00Z",
            "labels": [chance.choice("abc")],
            "confidence": chance.randrange(3),
            "object_marking_refs": [chance.choice(list(TLP_2_IDS.values()))],
            "revoked": True,
            "pattern": None,
        }
        fields = {name: value for name, value in maybe.items() if chance.random() < 0.2}
        version = {"id": f"indicator--{chance.randrange(25)}", "modified": f"{ago(chance.randrange(5))}T00:00:00Z"}
        return indicator(f"h{chance.randrange(15)}.example", **version) | fields

    for age in (20, 21, 22):
        lake.load(ago(age), many(f"day{age}-", 300) + [made() for _ in range(4)])
    publish(lake)
    for _ in range(12):
        lake.load(ago(chance.randrange(1, 9)), [made() for _ in range(chance.randrange(6))])
        publish(lake)
