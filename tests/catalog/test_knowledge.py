"""What the feed itself says of a value: family, labels, confidence and marking."""

from ioclake.catalog.indicators.tlp import TLP_1_IDS, TLP_2_IDS
from tests.lake import ago, indicator

FILE = "a" * 64


def naming(family, listed):
    """An indicator with the malware that it indicates."""
    malware = {"type": "malware", "id": f"malware--{family}", "name": family, "is_family": True}
    link = {"relationship_type": "indicates", "source_ref": listed["id"], "target_ref": malware["id"]}
    return [{"type": "relationship", "id": f"relationship--{family}-{listed['id']}", **link}, listed, malware]


def test_each_fact_comes_from_the_last_listing_that_has_it(lake):
    lake.load(ago(3), naming("Old", indicator("a.example", labels=["c2"], confidence=10)))
    lake.load(ago(2), naming("New", indicator("a.example", confidence=0)))
    lake.load(ago(1), [indicator("a.example"), indicator("bare.example")])
    lake.publish_views()
    assert lake.rows("SELECT value, family, family_source, labels, confidence, tlp FROM indicators ORDER BY 1") == [
        ("a.example", "New", "feed", ["c2"], 0, None),
        ("bare.example", None, None, [], None, None),
    ]


def test_within_a_day_the_newest_listing_decides_and_a_revoked_one_yields(lake):
    def said(label, hour, **fields):
        return indicator(
            "a.example", id=f"indicator--{label}", labels=[label], modified=f"{ago(2)}T{hour}:00Z", **fields
        )

    lake.load(ago(2), [said("morning", "09"), said("evening", "19"), said("noon", "12")])
    lake.load(ago(1), [said("benign", "23", revoked=True)])
    lake.publish_views()
    assert lake.rows("SELECT labels FROM indicators") == [(["evening"],)]


def test_the_strictest_marking_of_any_listing_holds(lake):
    lake.load(ago(3), [indicator("a.example", object_marking_refs=[TLP_2_IDS["amber+strict"]])])
    lake.load(ago(2), [indicator("a.example", object_marking_refs=[TLP_1_IDS["green"]])])
    lake.load(ago(1), [indicator("a.example")])
    lake.publish_views()
    assert lake.rows("SELECT tlp FROM indicators") == [("amber+strict",)]


def test_benign_is_a_label_or_a_type_in_any_case(lake):
    said = [{"labels": ["x", " Benign"]}, {"indicator_types": ["benign"]}, {"labels": ["not-benign"]}, {}]
    lake.load(ago(1), [indicator(f"h{number}.example", **fields) for number, fields in enumerate(said)])
    lake.publish_views()
    assert lake.rows("SELECT list(_labelled_benign(labels) ORDER BY value) FROM indicators") == [
        ([True, True, False, False],)
    ]
