import json
from datetime import timedelta

import stix2

from ioclake import calendar
from tests.catalog.test_knowledge import naming
from tests.exports.consumers import complaints
from tests.exports.samples import AWKWARD, FAMILY, HASHES, file_answer
from tests.lake import ago, indicator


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
    done = lake.call("import", write(awkward, "stix").path, "--feed", "url", "--date", ago(1))
    assert done.returncode == 0, done.stderr
    query = "SELECT kind, value, active, expires_on FROM indicators ORDER BY ALL"
    assert lake.rows(query) == awkward.rows(query)
    assert sorted(lake.rows("SELECT value FROM listings WHERE NOT repaired")) == sorted((value,) for value in AWKWARD)
    assert lake.rows("FROM rejects") == []


def test_a_later_listing_is_a_new_version_of_the_same_object(lake, write):
    versions = []
    for day in (ago(3), ago(1)):
        lake.load(day, [indicator("a.example")])
        lake.publish_views()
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
    lake.publish_views()
    exported = write(lake, "stix")
    (family,) = objects(exported, "malware")
    assert [link["target_ref"] for link in objects(exported, "relationship")] == [family["id"]] * 2


def test_the_feeds_own_times_are_kept(lake, write):
    start, end = (f"{calendar.now() + timedelta(minutes=step):%Y-%m-%dT%H:%M:%S.%fZ}" for step in (-5, 30))
    lake.load(ago(1), [indicator("a.example", valid_from=start, valid_until=end)])
    lake.publish_views()
    (item,) = objects(write(lake, "stix"), "indicator")
    assert (item["valid_from"], item["valid_until"]) == (start, end)


def test_a_version_changes_with_its_content_and_not_otherwise(lake, write):
    def versions():
        lake.publish_views()
        return {item["name"]: item for item in objects(write(lake, "stix"), "indicator")}

    lake.load(ago(2), [indicator("a.example"), indicator("untouched.example")])
    first = before = versions()
    for change in (
        lambda: lake.load(ago(9), [indicator("a.example")]),
        lambda: lake.load(ago(5), [indicator("a.example", confidence=20)]),
        lambda: lake.answer("domain", "a.example", {"response_code": 200, "data": {"verdict": "malicious"}}),
    ):
        change()
        after = versions()
        assert after["untouched.example"] == first["untouched.example"]
        was, now = before["a.example"], after["a.example"]
        assert was | {"modified": None} != now | {"modified": None}
        assert (now["created"], now["modified"] > was["modified"]) == (was["created"], True)
        before = after


def test_a_corrected_package_that_drops_a_listing_makes_a_new_version(lake, write):
    lake.load(ago(9), [indicator("a.example")])
    lake.load(ago(2), [indicator("a.example")])
    lake.publish_views()
    (before,) = objects(write(lake, "stix"), "indicator")
    lake.load(ago(2), [indicator("b.example")])
    lake.publish_views()
    after, _ = objects(write(lake, "stix"), "indicator")
    assert after["valid_until"] < before["valid_until"]
    assert after["modified"] > before["modified"]


def test_a_withdrawal_ends_a_version_and_never_revokes(lake, write):
    def changes():
        lake.publish_views()
        exported = write(lake, "stix", state="state")
        assert complaints(json.loads(exported.path.read_bytes())) == []
        return objects(exported, "indicator"), objects(exported, "relationship")

    lake.load(ago(2), naming("Heron", indicator("a.example")))
    (added,), (link,) = changes()
    lake.suppress("a.example", "ours")
    (withdrawn,), (stopped,) = changes()
    assert added["valid_from"] < withdrawn["valid_until"] <= f"{calendar.now():%Y-%m-%dT%H:%M:%S.%fZ}"
    assert "revoked" not in withdrawn and withdrawn["description"].endswith("withdrawn: suppressed")
    assert (stopped["id"], "stop_time" in stopped) == (link["id"], True)
    assert objects(write(lake, "stix", to="plain"), "indicator") == []

    assert lake.call("suppress", "a.example", "--undo").returncode == 0
    (back,), (resumed,) = changes()
    assert back | {"modified": None} == added | {"modified": None}
    assert added["modified"] < withdrawn["modified"] < back["modified"]
    assert resumed | {"modified": None} == link | {"modified": None}
