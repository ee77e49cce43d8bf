"""No object, however extreme or mistyped its properties, stops a later step."""

import csv
import json
import random

import pytest

from ioclake.exports import FORMATS
from tests.lake import Lake, ago, indicator

TIMES = [
    *("0001-01-01T00:00:00Z", "0001-01-01T00:00:00+14:00", "1969-12-31T23:59:59.999999Z", "1970-01-01T00:00:00Z"),
    *("9999-12-31T23:59:59.999999999Z", "9999-12-31T23:59:60-12:00", "0000-00-00T00:00:00Z", "2026-02-30", "infinity"),
]
TEXTS = ["", " ", "\x00", "a\r\nb\t\"'\\,;|", "=1+1", "\ud800", "é\U0001f600", "x" * 5000, "tlp:", "{}", "%s $1 ?"]
SCALARS = [None, True, False, 0, -1, 101, 2**31, 2**63, -(10**400), 1e308, 0.5, float("nan"), *TIMES, *TEXTS]
NAMES = [
    *("id", "name", "created", "modified", "valid_from", "valid_until", "revoked", "labels", "indicator_types"),
    *("confidence", "object_marking_refs", "granular_markings", "extensions", "definition", "definition_type"),
    *("object_refs", "source_ref", "target_ref", "relationship_type", "is_family", "spec_version", "description"),
    *("x_labels", "x_family", "x_verdict", "marking_ref", "statement", "tlp", *TEXTS[:7]),
]
VALUES = [
    "h{}.example",
    "http://h{}.example/a",
    "{:064x}",
    "2001:db8::{:x}:1",
    "[ipv6-addr:value = '2001:db8:{:x}::/48']",
]
COUNT = 200


def odd(chance, name, depth=0):
    if name in ("created", "modified", "valid_from", "valid_until") and chance.random() < 0.7:
        return chance.choice(TIMES)
    match chance.randrange(4 if depth < 2 else 2):
        case 2:
            return [odd(chance, "", depth + 1) for _ in range(chance.randrange(3))]
        case 3:
            return {key: odd(chance, key, depth + 1) for key in chance.sample(NAMES, chance.randrange(3))}
    return chance.choice(SCALARS)


def package(chance):
    objects = []
    for number in range(COUNT):
        listed = indicator(VALUES[number % len(VALUES)].format(number))
        marking, malware = f"marking-definition--{number}", f"malware--{number}"
        ends = {"source_ref": listed["id"], "target_ref": malware}
        some = [
            listed | {"object_marking_refs": [marking]},
            {"type": "marking-definition", "id": marking, "definition": {"statement": chance.choice(TEXTS)}},
            {"type": "malware", "id": malware, "name": chance.choice(TEXTS)},
            {"type": "relationship", "id": f"relationship--{number}", "relationship_type": "indicates", **ends},
            {"type": chance.choice(["report", "observed-data"]), "id": f"report--{number}", "object_refs": [malware]},
        ]
        objects += [one | {name: odd(chance, name) for name in chance.sample(NAMES, 3)} for one in some]
    return objects


@pytest.fixture(scope="module", params=[0, pytest.param(1, marks=pytest.mark.system)])
def lake(request, tmp_path_factory):
    lake, chance = Lake(tmp_path_factory.mktemp("odd") / "lake"), random.Random(request.param)
    lake.load(ago(9), [indicator("sound.example")])
    for ages in ((8, 7), (6,)):
        for age in ages:
            # The first package has values that no other repeats.
            lake.load(ago(age), package(chance)[: None if age == 8 else 3 * COUNT])
        lake.publish_views()
    return lake


def test_every_value_is_published_and_found(lake):
    values = [value for (value,) in lake.rows("SELECT value FROM indicators")]
    assert len(values) == COUNT + 1
    assert len(lake.rows("FROM listings")) >= 2 * COUNT
    assert lake.rows("SELECT count(*) FROM listings WHERE NOT json_valid(properties)") == [(0,)]
    assert ("sound.example",) in lake.rows("SELECT value FROM active_on(?)", ago(1))
    # Each card takes several queries, so only a few are drawn.
    for some, options in ((values[::70], []), (values, ["--format", "json"])):
        done = lake.call("lookup", *some, *options)
        assert done.returncode == 0, done.stderr
        assert all(value in done.stdout for value in some if "://" not in value)


@pytest.mark.parametrize("form", FORMATS)
def test_every_export_is_written(lake, form, tmp_path):
    out = tmp_path / "out"
    done = lake.call("export", form, "--out", out)
    assert done.returncode == 0, done.stderr
    text = "".join(path.read_text() for path in ([out] if out.is_file() else out.rglob("*.json")))
    assert "sound.example" in text or "h1.example" in text or form == "urls"
    exported = len(lake.rows("FROM exported"))
    assert exported > COUNT / 3
    if form == "csv":
        csv.field_size_limit(1 << 24)
        with out.open(newline="") as file:
            assert len(list(csv.DictReader(file))) == exported
    if form == "stix":
        assert sum(one["type"] == "indicator" for one in json.loads(text)["objects"]) == exported
