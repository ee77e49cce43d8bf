"""Markings, malware and context, across a feed's packages."""

import json

import pytest

from ioclake.catalog.indicators.tlp import PAP_IDS, TLP_1_IDS
from tests.lake import Lake, ago, comparison, indicator

MD5, SHA1, SHA256 = "a" * 32, "b" * 40, "c" * 64
LATER = "2021-01-01T00:00:00Z"


def named(name, **fields):
    return indicator(f"{name}.example", id=f"indicator--{name}", **fields)


def marked(*refs):
    return {"object_marking_refs": [TLP_1_IDS.get(ref, f"marking-definition--{ref}") for ref in refs]}


def definition(name, /, **fields):
    return {"type": "marking-definition", "id": f"marking-definition--{name}", **fields}


def tie(name, malware, **fields):
    ends = {"source_ref": f"indicator--{name}", "target_ref": f"malware--{malware}", "relationship_type": "indicates"}
    return {"type": "relationship", "id": f"relationship--{name}", "modified": "2020-01-01T00:00:00Z"} | ends | fields


def malware(name, /, **fields):
    return {"type": "malware", "id": f"malware--{name}", "name": name, "modified": "2020-01-01T00:00:00Z"} | fields


def observed(name, *labels):
    seen = {"type": "observed-data", "id": f"observed-data--{name}", "labels": list(labels)}
    return [
        seen | {"object_refs": [f"domain-name--{name}"]},
        {"type": "domain-name", "id": f"domain-name--{name}", "value": f"{name}.example"},
    ]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("links") / "lake")
    lake.load(
        ago(9),
        [
            named("terms", **marked("terms", "pap")),
            named("standard", object_marking_refs=[PAP_IDS["red"]], labels=["pap:green"]),
            named("unknown", **marked("never")),
            named("mistyped", object_marking_refs=[{"id": "x"}]),
            named("odd", **marked("odd")),
            *(named(name) for name in ("secret", "amber", "taken", "renamed", "grouped")),
            named("own", x_threat_name="Own"),
            *(tie(name, target) for name, target in {"secret": "Secret", "amber": "Amber", "taken": "Moth"}.items()),
            *(tie("own", "Moth"), tie("renamed", "Old"), malware("Moth"), malware("Old")),
            indicator(f"[{comparison(MD5)} OR {comparison(SHA1)}]"),
            *(
                indicator(f"[ipv4-addr:value ISSUBSET '{cidr}']")
                for cidr in ("203.0.113.9/28", "10.1.0.0/16", "172.0.0.0/8")
            ),
        ],
    )
    victim, wanted = 'misp:type="target-machine"', 'misp:to_ids="True"'
    lake.load(ago(8), [*observed("victim", victim), *observed("wanted", victim, wanted), *observed("seen")])
    lake.load(ago(8), [definition("never", name="TLP:CLEAR")], "hash")
    lake.publish_views()
    lake.load(
        ago(2),
        [
            definition("terms", definition_type="statement", definition={"statement": "Do not resell"}),
            definition("pap", name="PAP:AMBER"),
            definition("odd", definition_type="tlp", definition={"tlp": "purple"}),
            *(malware("Secret", **marked("red")), malware("Amber", **marked("amber"))),
            malware("Old", modified=LATER, name="New"),
            {"type": "relationship", "id": "relationship--taken", "modified": LATER, "revoked": True},
            {"type": "grouping", "object_refs": ["indicator--grouped"], "labels": ["tlp:amber"], **marked("terms")},
            indicator(f"[{comparison(SHA1)} OR {comparison(SHA256)}]"),
        ],
    )
    lake.publish_views()
    return lake


@pytest.fixture(scope="module")
def rows(lake):
    return dict(lake.rows("SELECT replace(value, '.example', ''), struct_pack(*COLUMNS(*)) FROM _export_eligibility"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("terms", {"tlp": None, "pap": "amber", "statements": ["Do not resell"], "reason": None}),
        ("standard", {"tlp": None, "pap": "red"}),
        ("grouped", {"tlp": "amber", "statements": ["Do not resell"]}),
        *((name, {"tlp": "red", "reason": "tlp"}) for name in ("unknown", "mistyped", "odd")),
        ("secret", {"family": None, "shared_family": None, "reason": None}),
        ("amber", {"family": "Amber", "shared_family": None, "tlp": None}),
        ("taken", {"family": None}),
        ("renamed", {"family": "New", "shared_family": "New"}),
        ("own", {"family": "Own"}),
        ("victim", {"active": True, "reason": "context"}),
        *((name, {"reason": None, "file_id": None}) for name in ("wanted", "seen")),
        ("203.0.113.0/28", {"kind": "range", "reason": None, "enrichment": "skipped", "expires_on": ago(9 - 30)}),
        *((cidr, {"reason": "private"}) for cidr in ("10.1.0.0/16", "172.0.0.0/8")),
        *((hash_, {"file_id": SHA256}) for hash_ in (MD5, SHA1, SHA256)),
    ],
)
def test_what_other_objects_say_of_a_value(rows, name, expected):
    assert {column: rows[name][column] for column in expected} == expected


def test_markings_that_the_feed_has_not_defined_are_reported(lake):
    assert lake.rows("SELECT feed, marking_id, first_seen FROM unresolved_markings ORDER BY ALL") == [
        ("url", "marking-definition--never", ago(9)),
        ("url", '{"id": "x"}', ago(9)),
    ]


def test_listing_malware_has_every_current_tie_with_its_marking(lake):
    assert lake.rows("SELECT malware, tlp FROM listing_malware ORDER BY ALL") == [
        ("Amber", "amber"),
        ("Moth", None),
        ("New", None),
        ("Secret", "red"),
    ]


def test_the_reported_cases(shared, tmp_path):
    folder, lake = shared / "cases/lifecycle", Lake(tmp_path / "lake")
    cases = json.loads((folder / "cases.json").read_bytes())

    def objects(key, bare):
        some = [json.loads((folder / case[key]).read_bytes())["objects"] for case in cases if key in case]
        return [one for each in some if bare == any(one["type"] == "observed-data" for one in each) for one in each]

    lake.load(ago(5), objects("before", False))
    lake.publish_views()
    lake.load(ago(1), objects("file", False))
    lake.load(ago(1), objects("file", True), "hash")
    lake.publish_views()
    rows = {row[0]: row[1:] for row in lake.rows("SELECT value, reason IS NULL, family FROM _export_eligibility")}
    for expect in (case["expect"] for case in cases):
        assert all(rows[value][0] for value in expect.get("exported", ()))
        assert not any(rows[value][0] for value in expect.get("not_exported", ()))
        assert all(rows[value][1] == family for value, family in expect.get("family", {}).items())
