"""What the producer says of a value goes with it, or holds it back."""

import json

import pytest
import stix2

from ioclake.catalog.indicators.tlp import PAP_IDS, TLP_1_IDS, TLP_2_IDS
from ioclake.exports import FORMATS, Filters
from tests.catalog.test_knowledge import naming
from tests.exports.consumers import Zeek, complaints, csv_rows
from tests.exports.test_misp import events
from tests.lake import Lake, ago, indicator

RED = Filters(max_tlp="red")
KNOWN = {"labels": ["c2", "tlp-free"], "indicator_types": ["anomalous-activity"], "confidence": 0}


def marked_as(level, value=None, **fields):
    return indicator(value or f"{level.replace('+', '-')}.example", object_marking_refs=[TLP_2_IDS[level]], **fields)


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("marked") / "lake")
    others = [marked_as(level) for level in TLP_2_IDS if level != "amber"]
    benign = [
        indicator("typed.example", indicator_types=["benign"]),
        marked_as("red", "both.example", labels=["Benign"]),
    ]
    lake.load(ago(1), [*naming("Heron", marked_as("amber", **KNOWN)), *others, *benign, indicator("plain.example")])
    lake.publish_views()
    return lake


def everything_in(path):
    return "".join(file.read_text() for file in (path.iterdir() if path.is_dir() else [path]))


@pytest.mark.parametrize("format", [format for format in FORMATS if format != "urls"])
def test_red_and_benign_are_withheld(marked, write, format):
    exported = write(marked, format)
    assert exported[:2] == (5, {"benign": 2, "tlp": 1})
    assert "red.example" not in everything_in(exported.path)
    exported = write(marked, format, RED)
    assert exported[:2] == (6, {"benign": 2})
    assert "red.example" in everything_in(exported.path)


def test_the_view_gives_the_same_reasons(marked):
    assert marked.rows("SELECT value, reason FROM withheld ORDER BY value") == [
        ("both.example", "benign"),
        ("red.example", "tlp"),
        ("typed.example", "benign"),
    ]


def test_a_lower_limit_withholds_more(marked, tmp_path):
    assert "3 tlp" in marked.call("export", "list", "--out", "out", "--max-tlp", "TLP:GREEN").stderr
    assert (tmp_path / "out").read_text().split() == ["clear.example", "green.example", "plain.example"]


def test_stix_keeps_markings_labels_confidence_and_family(marked, write, lake):
    path = write(marked, "stix", RED).path
    assert complaints(json.loads(path.read_bytes())) == []
    by_id = {item.id: item for item in stix2.parse(path.read_text(), allow_custom=False).objects}
    by_name = {item.name: item for item in by_id.values() if "name" in item}
    for level, marking in (TLP_1_IDS | {"amber+strict": TLP_2_IDS["amber+strict"]}).items():
        assert by_name[f"{level.replace('+', '-')}.example"].object_marking_refs == [marking]
        assert by_id[marking].type == "marking-definition"
    assert "object_marking_refs" not in by_name["plain.example"]
    assert {name: by_name["amber.example"][name] for name in KNOWN} == KNOWN
    (link,) = (item for item in by_id.values() if item.type == "relationship")
    assert (by_id[link.target_ref].name, link.object_marking_refs) == ("Heron", [TLP_1_IDS["amber"]])

    lake.load(ago(1), json.loads(path.read_bytes())["objects"])
    lake.publish_views()
    query = "SELECT value, tlp, family, confidence FROM indicators WHERE NOT _labelled_benign(labels) ORDER BY value"
    assert lake.rows(query) == marked.rows(query)


def test_misp_has_tags_and_an_event_the_strictest_marking(marked, write):
    (event,) = events(write(marked, "misp").path)
    tags = {attribute.value: {tag.name for tag in attribute.tags} for attribute in event.attributes}
    assert [tag.name for tag in event.tags] == ["tlp:amber+strict"]
    assert (tags["plain.example"], tags["clear.example"]) == (set(), {"tlp:clear"})
    assert tags["amber.example"] == {
        "tlp:amber",
        'ioclake:family="Heron"',
        'ioclake:confidence="0"',
        *(f'ioclake:label="{label}"' for label in ("anomalous-activity", "c2", "tlp-free")),
    }


def test_csv_and_zeek_show_the_marking(marked, write):
    (row,) = csv_rows(write(marked, "csv", Filters(where="family = 'Heron' -- a comment")).path)
    assert (row["tlp"], row["family_source"], row["confidence"]) == ("amber", "feed", "0")
    assert set(row["labels"].split(", ")) == {"anomalous-activity", "c2", "tlp-free"}
    described = Zeek().read(write(marked, "zeek", RED).path).holds()
    assert described["red.example", "Intel::DOMAIN"] == f"TLP:RED; Listed {ago(1)}"


def test_pap_and_statements_travel(lake, write):
    licence = stix2.MarkingDefinition(definition_type="statement", definition={"statement": "Members only."})
    references = [PAP_IDS["red"], licence.id]
    lake.load(ago(1), [json.loads(licence.serialize()), indicator("a.example", object_marking_refs=references)])
    lake.publish_views()
    path = write(lake, "stix").path
    stix2.parse(path.read_text(), allow_custom=False)
    _, pap, statement, item = json.loads(path.read_bytes())["objects"]
    assert (pap["id"], pap["name"], statement["definition"]) == (
        references[0],
        "PAP:RED",
        {"statement": "Members only."},
    )
    assert item["object_marking_refs"] == [pap["id"], statement["id"]]
    (event,) = events(write(lake, "misp", to="feed").path)
    assert [tag.name for tag in event.attributes[0].tags] == ["PAP:RED"]
