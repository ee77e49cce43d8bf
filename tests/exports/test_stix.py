import json
from datetime import timedelta

import pytest
import requests
import stix2
import stix2validator

from ioclake import calendar
from tests.exports.samples import AWKWARD, FAMILY, HASHES, file_answer
from tests.lake import ago, indicator


@pytest.fixture(autouse=True)
def _validator_stays_offline(monkeypatch):
    monkeypatch.setattr(requests, "get", lambda url, **_: pytest.fail(f"the validator wanted {url}"))


def complaints(bundle):
    result = stix2validator.validate_instance(bundle, stix2validator.ValidationOptions(version="2.1"))
    return [str(problem) for problem in (*result.errors, *result.warnings)]


def objects(exported, type_):
    return [item for item in json.loads(exported.path.read_bytes())["objects"] if item["type"] == type_]


def test_stix2_parses_the_bundle(awkward, write):
    exported = write(awkward, "stix")
    bundle = stix2.parse(exported.path.read_text(encoding="utf-8"), allow_custom=False)
    by_id = {item.id: item for item in bundle.objects}
    assert len(by_id) == len(bundle.objects)
    assert exported.written == sum(isinstance(item, stix2.v21.Indicator) for item in bundle.objects) == len(AWKWARD)
    (link,) = (item for item in bundle.objects if item.type == "relationship")
    assert by_id[link.source_ref].pattern == f"[file:hashes.'SHA-256' = '{HASHES[2]}']"
    assert (link.relationship_type, by_id[link.target_ref].name) == ("indicates", FAMILY)


def test_the_validator_has_no_complaint_and_would_have_one(awkward, write):
    bundle = json.loads(write(awkward, "stix").path.read_bytes())
    assert complaints(bundle) == []
    del bundle["objects"][1]["valid_from"]
    assert any("valid_from" in complaint for complaint in complaints(bundle))


def test_an_empty_export_is_a_valid_bundle(lake, write):
    assert complaints(json.loads(write(lake, "stix").path.read_bytes())) == []


def test_import_gives_the_same_values_back(awkward, lake, write):
    done = lake.cli("import", write(awkward, "stix").path, "--feed", "url", "--date", ago(1))
    assert done.returncode == 0, done.stderr
    query = "SELECT kind, value, active, expires_on FROM indicators ORDER BY ALL"
    assert lake.rows(query) == awkward.rows(query)
    assert sorted(lake.rows("SELECT value FROM listings WHERE NOT repaired")) == sorted((value,) for value in AWKWARD)
    assert lake.rows("FROM rejects") == []


def test_a_later_listing_is_a_new_version_of_the_same_object(lake, write):
    versions = []
    for day in (ago(3), ago(1)):
        lake.load(day, [indicator("a.example")])
        lake.publish()
        versions += objects(write(lake, "stix"), "indicator")
    before, after = versions
    assert (after["id"], after["created"]) == (before["id"], before["created"])
    assert after["modified"] > before["modified"]
    assert after["valid_until"] > before["valid_until"]


def test_a_family_is_one_object(lake, write):
    hashes = ["a" * 64, "b" * 64]
    lake.load(ago(1), [indicator(value) for value in hashes])
    for value in hashes:
        lake.answer("file", value, file_answer(value, family="Heron"))
    lake.publish()
    exported = write(lake, "stix")
    (family,) = objects(exported, "malware")
    assert [link["target_ref"] for link in objects(exported, "relationship")] == [family["id"]] * 2


def test_the_feeds_own_times_are_kept(lake, write):
    start, end = (f"{calendar.now() + timedelta(minutes=step):%Y-%m-%dT%H:%M:%S.%fZ}" for step in (-5, 30))
    lake.load(ago(1), [indicator("a.example", valid_from=start, valid_until=end)])
    lake.publish()
    (item,) = objects(write(lake, "stix"), "indicator")
    assert (item["valid_from"], item["valid_until"]) == (start, end)
