"""The properties that a producer adds to the standard's."""

import json
from datetime import date

import pytest

from ioclake.errors import UsageError
from ioclake_pipelines.feeds.property_names import record_names
from ioclake_pipelines.feeds.stix import read_package
from ioclake_pipelines.feeds.stix.properties import describe_properties, mapped_names
from tests.feeds.stix.reading import bundle, item, read
from tests.lake import ago, indicator

EXTENSION = {"extension_type": "property-extension", "malwareName": "Moth", "scan_time": 1, "x_tags": ["inner"]}


@pytest.mark.parametrize(
    ("fields", "labels", "family"),
    [
        ({"acme_labels": ["c2", "XWorm"], "acme_inboud_verdict": "malicious"}, ["malicious", "c2", "XWorm"], None),
        (
            {"labels": ["c2"], "X_TAGS": ["c2", " rat "], "ThreatClassification": "Trojan"},
            ["c2", "Trojan", "rat"],
            None,
        ),
        ({"x_threat_name": "Win32/Moth.A", "x_malware_family": ["Moth", "Tern"]}, [], "Moth"),
        ({"x-threat-name": "Moth", "family": "unknown"}, [], "Moth"),
        ({"extensions": {"extension-definition--1": EXTENSION}, "x_tags": "outer"}, ["inner", "outer"], "Moth"),
        (
            {"x_etag": "1a", "address_family": "inet", "x_os_family": "linux", "is_family": True, "file_name": "a"},
            [],
            None,
        ),
    ],
)
def test_they_are_read_by_how_their_names_end(fields, labels, family):
    (row,) = read(bundle(item(**fields))).listings
    assert (row["labels"], row["family"]) == (labels, family)


def test_all_are_kept_also_when_a_new_name_comes_late_in_a_long_package():
    plain = {"extensions": {"extension-definition--0": {"extension_type": "toplevel-property-extension"}}}
    late = {"x_tags": [], 'a"b': {"c": 1.5}, "extensions": {"extension-definition--1": EXTENSION}}
    objects = [
        item(0, **plain),
        *(item(n, x_scan_time=n, description="d" * 200) for n in range(1, 12_000)),
        item(-1, **late),
    ]
    found = {row["stix_id"]: json.loads(row["properties"] or "null") for row in read(bundle(*objects)).listings}
    inside = {"malwareName": "Moth", "scan_time": 1, "extension-definition--1.x_tags": ["inner"]}
    assert found == {
        "indicator--0": None,
        **{f"indicator--{n}": {"x_scan_time": n} for n in range(1, 12_000)},
        "indicator---1": {"x_tags": [], 'a"b': {"c": 1.5}, **inside},
    }


def test_a_package_says_what_each_is_read_as(tmp_path):
    (tmp_path / "package").write_text(
        json.dumps(bundle(item(0, x_tags=["a"], x_strain="Moth", x_at=5), item(1, x_at=6)))
    )
    listings = read_package(tmp_path / "package", "url", date.min, tmp_path / "out").files["listings"]
    assert describe_properties(listings, ["X_Strain=family"]) == [
        ("x_at", 2, None, "5"),
        ("x_tags", 1, "labels", '["a"]'),
        ("x_strain", 1, "family", '"Moth"'),
    ]


def test_mapping_a_name_reads_the_stored_packages_again_for_everyone(lake):
    lake.load(ago(1), [indicator("a.example", x_strain="Moth", x_kind="rat", x_tags=["noise"])])
    lake.publish_views()
    assert lake.rows("SELECT labels, family FROM indicators") == [(["noise"], None)]
    lake.configure(properties=("x_strain=family", "x_kind=labels", "x_tags=ignore"))
    assert [len(record_names(lake.warehouse, lake.settings)) for _ in range(2)] == [1, 0]
    lake.configure(properties=()).publish_views()
    assert lake.rows("SELECT labels, family FROM indicators") == [(["rat"], "Moth")]


@pytest.mark.parametrize("entry", ["x_strain", "=family", "x_strain=familly"])
def test_a_wrong_mapping_is_refused(entry):
    with pytest.raises(UsageError, match="NAME=family"):
        mapped_names([entry])


def test_the_vendors_own_sample_loses_nothing_under_its_reused_id(shared, lake):
    lake.load(ago(1), json.loads((shared / "api/feed_samples/ioc.json").read_bytes())["objects"])
    lake.publish_views()
    assert lake.rows("SELECT labels, count(*) FROM indicators WHERE active GROUP BY ALL") == [
        (["malicious-activity", "c2", "XWorm", "malicious"], 10)
    ]


def test_the_order_of_an_objects_keys_decides_nothing():
    fields = {"x_verdict": "malicious", "x_tags": ["c2"], "b_family": "Moth", "a_family": "Wasp"}
    for order in (fields, dict(reversed(fields.items()))):
        (row,) = read(bundle(item(**order))).listings
        assert (row["labels"][-2:], row["family"]) == (["c2", "malicious"], "Wasp")
