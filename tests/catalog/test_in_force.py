"""The warehouse equals the model after each publish of any sequence of packages, and after a rebuild."""

import random
from datetime import timedelta

import pytest

from ioclake.catalog.indicators.tlp import TLP_2_IDS
from ioclake_pipelines.publish.indicators import publish_indicators
from tests.catalog import in_force
from tests.lake import ago

WORLDS = 80
"""Independent stories share each warehouse, since a publish costs far more than its rows."""


def made(chance, world):
    def maybe(value, odds):
        return value if chance.random() < odds else None

    def some(type_, count):
        return f"{type_}--{world}-{chance.randrange(count)}"

    type_ = chance.choice(["indicator"] * 7 + ["relationship"] * 2 + ["malware", "report", "marking"])
    id_ = some(type_, {"indicator": 3, "relationship": 2}.get(type_, 2))
    values = {
        "indicator": [f"v{n}.w{world}.example" for n in chance.sample(range(3), chance.choice([0, 1, 1, 1, 1, 2]))],
        "relationship": [(some("indicator", 3), some("malware", 2))],
        "malware": [f"Family of {id_}"],
        "report": [chance.choice([some("indicator", 3), some("report", 2)])],
        "marking": [],
    }[type_]
    marked = type_ in ("indicator", "report") and values
    return {
        "type": type_,
        "id": maybe(id_, 0.95) if type_ == "indicator" else id_,
        "values": values,
        "created": maybe(ago(chance.choice([50, 50, 50, 49])), 0.9) if values else None,
        "modified": maybe(ago(chance.randrange(20, 24)), 0.95),
        "revoked": chance.random() < (0.15 if values else 0.7),
        "start": ago(chance.choice([30, 30, 30, 4, -3])),
        "until": maybe(ago(chance.choice([30, 6, 2, -9])), 0.5),
        "level": ("green" if id_[-1] == "0" else "amber")
        if type_ == "marking"
        else maybe("clear", 0.2 if marked else 0),
        "ref": maybe(some("marking", 2), 0.15 if marked else 0),
    }


def as_stix(one):
    times = {"created": "created", "modified": "modified", "valid_from": "start", "valid_until": "until"}
    stix = {name: f"{one[key]}T00:00:00Z" for name, key in times.items() if one[key]}
    stix |= {"type": one["type"], "id": one["id"], "revoked": one["revoked"]}
    refs = {"object_marking_refs": list(filter(None, [TLP_2_IDS.get(one["level"]), one["ref"]]))}
    match one["type"], one["values"]:
        case "marking", _:
            return {"type": "marking-definition", "id": one["id"], "definition": {"tlp": one["level"]}}
        case "malware", [name]:
            return stix | {"name": name}
        case "relationship", [(source, target)]:
            return stix | {"relationship_type": "indicates", "source_ref": source, "target_ref": target}
        case "report", inside:
            return stix | refs | {"object_refs": inside}
        case _, []:
            return stix
        case _, values:
            return stix | refs | {"pattern": f"[domain-name:value IN ({', '.join(map(repr, values))})]"}


def check(lake, packages):
    worlds = [[one for package in packages.values() for one in package[world]] for world in range(WORLDS)]
    rows = {row[0]: row[1:] for row in lake.rows("SELECT value, active, tlp, family FROM indicators")}
    expected = {}
    for objects in worlds:
        today = {value for _, value in in_force.holders(objects, ago(0), ago(-1))}
        standing = {value for _, value in in_force.holders(objects, ago(99), ago(-99))}
        for one in (one for one in objects if one["type"] == "indicator"):
            for value in one["values"]:
                levels = [in_force.level(objects, one), expected.get(value, (None, None))[1]]
                expected[value] = (value in today, max(levels, key=in_force.LEVELS.index))
        assert [value for value in standing if rows[value][2] not in in_force.family(objects, value)] == []
    assert {value: row[:2] for value, row in rows.items()} == expected
    return worlds


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.system) for seed in (1, 2, 3))])
def test_any_sequence_of_packages(lake, seed):
    chance, packages = random.Random(seed), {}
    for _ in range(9):
        feed, day = chance.choice(["url", "url", "url", "hash"]), ago(chance.randrange(1, 8))
        packages[feed, day] = [
            [made(chance, world) | {"feed": feed, "day": day} for _ in range(chance.randrange(5))]
            for world in range(WORLDS)
        ]
        lake.load(day, [as_stix(one) for objects in packages[feed, day] for one in objects], feed)
        publish_indicators(lake.warehouse, lake.settings)
        worlds = check(lake, packages)

    series = "SELECT day::DATE, value FROM generate_series(?, ?, INTERVAL 1 DAY) AS days(day), active_on(day)"
    assert set(lake.rows(series, ago(8), ago(-4))) == {
        (day, value)
        for day in map(ago, range(-4, 9))
        for objects in worlds
        for _, value in in_force.holders([one for one in objects if one["day"] <= day], day, day + timedelta(1))
    }

    summary = lake.rows("FROM _indicator_summary ORDER BY value")
    assert lake.call("rebuild").returncode == 0
    assert lake.rows("FROM _indicator_summary ORDER BY value") == summary
