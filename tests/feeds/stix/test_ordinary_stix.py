"""Forms that producers really write, each of which has a value to list."""

import json

import pytest

from tests.feeds.stix.reading import MD5, SHA1, SHA256, bundle, item, read
from tests.feeds.stix.test_patterns import H1, H5, H256, listed
from tests.lake import ago

ADDRESS = "198.51.100.9"


@pytest.mark.parametrize(
    ("path", "written", "kind"),
    [
        ("hostname:value", "vpn.a.example", "domain"),
        ("x-opencti-hostname:value", "vpn.a.example", "domain"),
        ("Domain-Name:value", "a.example", "domain"),
        ("hostname:value", ADDRESS, "ipv4"),
        ("domain-name:resolves_to_refs[*].value", ADDRESS, "ipv4"),
        ("domain-name:resolves_to_refs[0].value", "2001:db8::9", "ipv6"),
        ("network-traffic:dst_ref.resolves_to_refs[*].value", "b.example", "domain"),
        ("process:image_ref.hashes.'SHA-256'", SHA256, "sha256"),
        ("process:parent_ref.binary_ref.hashes.MD5", MD5, "md5"),
        ("email-message:body_multipart[*].body_raw_ref.hashes.'SHA-1'", SHA1, "sha1"),
        ("file:extensions.'archive-ext'.contains_refs[*].hashes.MD5", MD5, "md5"),
        ("artifact:hashes.MD5", MD5, "md5"),
    ],
)
def test_a_value_under_another_name_or_behind_a_reference(path, written, kind):
    assert listed(f"[{path} = '{written}']", "kind", "value", "conditional") == [(kind, written, False)]


@pytest.mark.parametrize(
    "comparison",
    [
        "ipv4-addr:resolves_to_refs[*].value = '00:11:22:33:44:55'",
        "email-message:from_ref.value = 'a@b.example'",
        f"file:extensions.'windows-pebinary-ext'.sections[*].hashes.MD5 = '{MD5}'",
        f"x-signed:certificate_ref.hashes.MD5 = '{MD5}'",
    ],
)
def test_other_things_behind_a_reference_are_not_taken_for_hosts_or_files(comparison):
    result = read(bundle(item(pattern=f"[{comparison}]")))
    assert (result.values, result.rejects[0]["reason"][:10]) == ([], "untracked:")


@pytest.mark.parametrize(
    ("first", "second", "file_hash"),
    [
        ("process:image_ref.", "process:image_ref.", SHA256),
        ("process:image_ref.", "process:parent_ref.image_ref.", None),
        ("file:", "file:contains_refs[0].", None),
        ("file:contains_refs[*].", "file:contains_refs[*].", None),
    ],
)
def test_hashes_are_of_one_file_only_at_one_path(first, second, file_hash):
    pattern = f"[{first}hashes.MD5 = '{MD5}' AND {second}hashes.'SHA-256' = '{SHA256}']"
    assert listed(pattern, "value", "file_hash") == [(MD5, file_hash), (SHA256, None)]


@pytest.mark.parametrize(
    ("path", "written", "value"),
    [
        ("ipv4-addr:value", f"{ADDRESS}:4444", ADDRESS),
        ("ipv4-addr:value", "198[.]51[.]100[.]9[:]80 ", ADDRESS),
        ("ipv4-addr:value", f"{ADDRESS}|443", ADDRESS),
        ("ipv6-addr:value", "[2001:DB8::9]:443", "2001:db8::9"),
        ("ipv6-addr:value", "2001:db8::9|443", "2001:db8::9"),
        ("domain-name:value", "C2.example:8080", "c2.example"),
        ("network-traffic:dst_ref.value", "c2.example:53", "c2.example"),
    ],
)
def test_a_host_with_a_port_is_conditional_like_one_beside_dst_port(path, written, value):
    assert listed(f"[{path} = '{written}']", "value", "repaired", "conditional") == [(value, True, True)]


@pytest.mark.parametrize("written", [f"{ADDRESS}:65536", f"{ADDRESS}:", f"{ADDRESS}:80:80", "a.example:80/x", "a:80"])
def test_what_only_resembles_a_port_is_refused(written):
    assert listed(f"[domain-name:value = '{written}']", "value") == []


@pytest.mark.parametrize("written", ["{}\r", "{}\n", "{} \r\n", "{}\t", "\n\t{}"])
def test_a_line_end_or_tab_round_a_url_is_dropped(written):
    url = "http://a.example/a.exe"
    assert listed(f"[url:value = '{written.format(url)}']", "value", "repaired") == [(url, True)]


def test_a_line_end_inside_a_url_is_refused():
    assert listed("[url:value = 'http://a.example/\nhttp://b.example/\n']", "value") == []


@pytest.mark.parametrize(
    "name",
    [r"C:\Users\run.exe", "C:\\Temp\\", "\\", r"C:\\half\done", "it's.exe", "'quoted'", "James' and Bob's [1].doc"],
)
@pytest.mark.parametrize(
    "shape",
    [
        "[HASH AND file:name = 'NAME']",
        "[file:name='NAME' AND HASH]",
        "[(file:name = 'NAME' OR file:parent_directory_ref.path LIKE 'NAME') AND HASH AND file:size = 1]",
        "[file:name IN ('a', 'NAME') AND HASH]",
        "([process:command_line = 'NAME'] FOLLOWEDBY [HASH]) WITHIN 5 SECONDS",
        f"[file:name = 'NAME' AND file:hashes.SHA-256 = '{SHA256}']",
    ],
)
def test_a_slip_in_a_string_does_not_cost_the_hash_beside_it(shape, name):
    pattern = shape.replace("HASH", H256).replace("NAME", name)
    assert listed(pattern, "value", "repaired", "conditional") == [(SHA256, True, True)]


def test_only_the_string_with_the_slip_is_repaired():
    pattern = rf"[{H5} OR {H1} OR url:value = 'http://a.example/it\'s' OR url:value = 'http://b.example/it's']"
    assert listed(pattern, "value", "file_hash") == [
        (MD5, SHA1),
        (SHA1, None),
        ("http://a.example/it's", None),
        ("http://b.example/it's", None),
    ]


@pytest.mark.parametrize(
    "pattern",
    [
        rf"[{H5} AND file:name = 'C:\a' and file:name = 'b']",
        rf"[{H5} AND file:name = 'C:\a' AND]",
        rf"[{H5} AND file:name = 'C:\a",
        rf"[{H5} AND file:name = 'unclosed AND {H1}]",
        rf"[{H5} AND file:size = 1x AND file:name = 'C:\a']",
        rf"[{H5} OR url:value = 'http://a.example/it's\\']",
        r"[domain-name:value = 'a.example' AND file:name = 'C:\a']",
    ],
)
def test_any_other_refused_pattern_is_a_reject_as_a_whole(pattern):
    result = read(bundle(item(pattern=pattern)))
    assert (result.values, [reject["original"] for reject in result.rejects]) == ([], [pattern])


def test_every_bare_observable_is_listed_or_rejected():
    values = {
        "domain-name": "a.example",
        "hostname": "b.example",
        "ipv4-addr": f"{ADDRESS}:80",
        "ipv6-addr": "2001:db8::9",
    }
    objects = [{"type": type_, "value": value} for type_, value in values.items()]
    objects += [{"type": "ipv4-addr", "value": "198.51.100.0/24"}, {"type": "mutex"}, {"type": "file", "name": "a"}]
    for package in (objects, [{"type": "observed-data", "objects": dict(enumerate(objects))}]):
        result = read(bundle(*package))
        assert result.values == ["198.51.100.0/24", ADDRESS, "2001:db8::9", "a.example", "b.example"]
        assert [json.loads(reject["original"]) for reject in result.rejects] == objects[5:]
        assert all(reject["reason"].startswith("untracked:") for reject in result.rejects)


def test_the_reported_cases(shared, lake):
    cases = [case for case in json.loads((shared / "cases/cases.json").read_bytes()) if case["command"] == "import"]
    for age, case in enumerate(cases, 1):
        lake.load(ago(age), json.loads((shared / "cases" / case["file"]).read_bytes())["objects"])
    lake.publish_views()
    values = {value for (value,) in lake.rows("SELECT value FROM indicators")}
    assert values >= {value for case in cases for value in case["expect"]["loaded"]}
    assert lake.rows("FROM rejects") == []
    withheld = {value for (value,) in lake.rows("SELECT value FROM indicators WHERE _labelled_benign(labels)")}
    assert withheld == {value for case in cases for value in case["expect"].get("not_exported", [])}
