import json

import pytest
import stix2

from ioclake.catalog.indicators.tlp import TLP_1_IDS, TLP_2_IDS
from tests.feeds.stix.reading import bundle, item, read, zipped

OWN = "marking-definition--own"


def levels(content):
    return [row["tlp"] for row in sorted(read(content).listings, key=lambda row: row["value"])]


def test_well_known_markings_are_read_by_id_alone():
    first = {"clear": stix2.TLP_WHITE, "green": stix2.TLP_GREEN, "amber": stix2.TLP_AMBER, "red": stix2.TLP_RED}
    known = [(level, marking.id) for level, marking in first.items()] + list(TLP_2_IDS.items())
    objects = [item(number, object_marking_refs=[id_]) for number, (_, id_) in enumerate(known)]
    assert levels(bundle(*objects)) == [level for level, _ in known]


@pytest.mark.parametrize(
    ("fields", "level"),
    [
        ({}, None),
        ({"object_marking_refs": [OWN]}, None),
        ({"object_marking_refs": [TLP_1_IDS["green"], TLP_2_IDS["red"], OWN]}, "red"),
        ({"object_marking_refs": TLP_1_IDS["red"].upper()}, "red"),
        ({"object_marking_refs": [None, 1, TLP_1_IDS["amber"]]}, "amber"),
        ({"granular_markings": [{"lang": "en"}, {"marking_ref": TLP_1_IDS["red"], "selectors": ["pattern"]}]}, "red"),
        ({"labels": ["TLP:AMBER+STRICT"], "object_marking_refs": [TLP_1_IDS["clear"]]}, "amber+strict"),
        ({"labels": ["tlp:white", "red", "tlp:redacted"]}, "clear"),
    ],
)
def test_the_strictest_marking_of_an_object(fields, level):
    assert levels(bundle(item(**fields))) == [level]


@pytest.mark.parametrize(
    ("definition", "level"),
    [
        ({"definition_type": "tlp", "definition": {"tlp": "red"}}, "red"),
        ({"name": "TLP:AMBER"}, "amber"),
        ({"extensions": {"extension-definition--x": {"tlp_2_0": "amber+strict"}}}, "amber+strict"),
        ({"definition": {"statement": "custom"}, "x_opencti_definition": "TLP:RED"}, "red"),
        ({"name": "PAP:RED", "definition": {"pap": "red"}}, None),
    ],
)
def test_a_marking_that_the_package_defines_counts_wherever_it_stands(definition, level):
    parts = [
        json.dumps(item(object_marking_refs=[OWN])),
        json.dumps({"type": "marking-definition", "id": OWN} | definition),
    ]
    for first, second in (parts, parts[::-1]):
        assert levels(f"[{first}, {second}]") == levels(zipped({"1.json": first, "2.json": second})) == [level]


def test_a_package_cannot_relax_a_well_known_marking():
    relaxed = {"type": "marking-definition", "id": TLP_1_IDS["red"], "definition": {"tlp": "white"}}
    assert levels(bundle(relaxed, item(object_marking_refs=[TLP_1_IDS["red"]]))) == ["red"]


def indicates(number, name, **fields):
    refs = {"source_ref": f"indicator--{number}", "target_ref": f"malware--{name}"}
    return {"type": "relationship", "relationship_type": "indicates"} | refs | fields


def malware(name, **fields):
    return {"type": "malware", "id": f"malware--{name}", "name": name} | fields


def test_a_listing_has_the_family_that_it_indicates():
    links = [indicates(0, "B"), indicates(0, "A"), indicates(1, "A"), indicates(2, "B", revoked=True)]
    links += [indicates(3, "B", relationship_type="related-to"), indicates(4, "absent")]
    rows = read(bundle(*links, *map(item, range(5)), malware("A", is_family=False), malware("B"))).listings
    assert {row["stix_id"][-1]: row["family"] for row in rows} == {"0": "B", "1": "A", "2": None, "3": None, "4": None}


def test_families_stay_with_their_listings_in_a_long_package_with_repeats():
    numbers = range(20_000)
    objects = [*map(item, numbers), *map(item, numbers[::7]), *(indicates(n, f"F{n % 11}") for n in numbers)]
    rows = read(bundle(*objects, *(malware(f"F{n}") for n in range(11)))).listings
    assert sorted((int(row["value"].rpartition("/")[2]), row["family"]) for row in rows) == [
        (n, f"F{n % 11}") for n in numbers
    ]
