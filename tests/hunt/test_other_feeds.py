"""Ranges, superseded values and the names of feeds, in a warehouse that has nothing from the service."""

import json
from pathlib import Path

import pytest

from ioclake_pipelines.sightings.standing import hunt_logs
from tests.lake import Lake, ago, bundle, indicator

RANGES = [
    "203.0.113.128/28",
    "198.51.0.0/16",
    "198.51.100.0/22",
    "2001:db8:7::/48",
    "10.0.0.0/8",
    "::/8",
    "224.0.0.0/3",
]
INSIDE = {
    "203.0.113.128": RANGES[:1],
    "http://203.0.113.143:8080/a": RANGES[:1],
    "198.51.7.7": RANGES[1:2],
    "198.51.103.255": RANGES[1:3],
    "2001:db8:7:1::5": RANGES[3:4],
    **{text: [] for text in ("203.0.113.127", "203.0.113.144", "2001:db8:8::5", "10.1.2.3", "224.0.0.251", "::1")},
    "http://203.0.113.384/": [],
}


def ranges(values):
    return [indicator(f"[ipv{6 if ':' in value else 4}-addr:value = '{value}']") for value in values]


def add(lake, feed, objects):
    path = lake.log.with_suffix(".json")
    path.write_bytes(bundle(objects))
    done = lake.call("import", path, "--feed", feed)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def partners(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("partners") / "lake")
    typo = indicator("typo.example")
    mended = indicator("mended.example") | {"id": typo["id"], "modified": "2021-01-01T00:00:00.000Z"}
    add(lake, "acme", [*ranges(RANGES), indicator("both.example"), typo, mended])
    add(lake, "isac", [indicator("both.example")])
    return lake


def test_an_address_inside_a_listed_range_matches_unless_it_is_private(partners, hunt):
    expected = [(text, value, "range") for text, values in INSIDE.items() for value in values]
    result = hunt("\n".join(f"dst={text}" for text in INSIDE), lake=partners)
    assert [(list(INSIDE)[line - 1], *hit) for line, *hit in result.only("line", "value", "match")] == expected
    rows = json.loads(partners.call("lookup", *INSIDE, "--format", "json").stdout)
    assert [(row["query"], row["value"], row["match"]) for row in rows] == expected
    each = "SELECT typed, value, match FROM (SELECT unnest(?) AS typed) AS mine, lookup(mine.typed)"
    assert sorted(partners.rows(each, list(INSIDE))) == sorted(expected)


def test_a_range_finds_itself_and_those_that_overlap_it(partners):
    rows = json.loads(partners.call("lookup", "198.51.100.0/22", "--format", "json").stdout)
    assert [(row["value"], row["match"]) for row in rows] == [(RANGES[1], "range"), (RANGES[2], "exact")]
    assert "  inside   203.0.113.128/28 (active until" in partners.call("lookup", "203.0.113.130").stdout


def test_cards_and_hunts_name_the_feeds_and_say_what_was_searched(partners, hunt):
    coverage = "Feeds searched: acme, isac. No day of the service's feeds is loaded."
    done = partners.call("lookup", "both.example", "typo.example", "unknown.example")
    for line in ("named by acme, isac", "export   withheld (feed)", "state    not active: superseded"):
        assert line in done.stdout
    assert done.stderr.splitlines() == ["Not found: unknown.example", coverage]
    result = hunt("both.example\ntypo.example", lake=partners)
    assert result.only("feeds", "inactive_reason") == [(["acme", "isac"], None), (["acme"], "superseded")]
    assert coverage in result.summary


def test_an_unchanged_log_is_hunted_for_a_new_range(lake):
    Path("firewall.log").write_text("".join(f"dst={text}\n" for text in INSIDE))
    lake.configure(logs=("firewall.log",))
    assert hunt_logs(lake.warehouse, lake.settings).new == 0
    lake.load(ago(1), ranges(RANGES))
    lake.publish_views()
    assert hunt_logs(lake.warehouse, lake.settings)[1:3] == (0, sum(map(len, INSIDE.values())))
    assert set(lake.rows("SELECT kind, match, active, feeds[1] FROM sightings")) == {("range", "range", True, "url")}
