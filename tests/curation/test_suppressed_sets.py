"""`suppress --from FILE`."""

import json
import re
import shutil

import pytest

from ioclake.curation import allowlists
from ioclake.curation.allowlists import read_allowlist
from ioclake.curation.rules import parse_rule
from ioclake.curation.suppressions import suppress_set, undo_set, undo_value
from ioclake.errors import UsageError
from tests.lake import ago, indicator

LIST = "# partners\n\nbücher.example  # a shop\n*.b.example\n203.0.113.0/24\nhxxp://c[.]example/x#top\n"
RULES = {"xn--bcher-kva.example": "value", "*.b.example": "wildcard", "203.0.113.0/24": "range", "c.example/x": "value"}


def scopes(path, **options):
    return {rule.key: rule.scope for rule in read_allowlist(path, **options).rules}


def warning_list(tmp_path, type_, entries):
    (tmp_path / "list.json").write_text(
        json.dumps({"name": "Known hosts", "version": 1, "type": type_, "list": entries})
    )
    return tmp_path / "list.json"


def test_a_set_is_replaced_and_undone_together(lake, tmp_path):
    def suppress(*arguments):
        done = lake.call("suppress", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stderr

    def covered():
        return dict(lake.rows("SELECT value, suppression_reason FROM indicators WHERE suppressed"))

    def replace(name, *values):
        return suppress_set(lake.warehouse, lake.settings, name, list(map(parse_rule, values)), "agreed")

    lake.load(ago(1), [indicator(f"{name}.example") for name in "abcd"])
    lake.suppress("b.example", "by itself")
    lake.publish_views()
    (tmp_path / "partners.csv").write_text("ours,theirs\nx.example,a.example\ny.example,b.example\n")
    assert "The set 'partners' has 2 entries. That covers 2 listed" in suppress(
        "--from", "partners.csv", "--column", "theirs"
    )
    assert covered() == {"a.example": "in the set partners", "b.example": "by itself"}
    with pytest.raises(UsageError, match="in the set 'partners'"):
        undo_value(lake.warehouse, lake.settings, "a.example")
    assert "2 added, 1 removed" in replace("partners", "b.example", "c.example", "unlisted.example")[1]
    assert "the same as before" in replace("partners", "b.example", "c.example", "unlisted.example")[1]
    replace("Known hosts", "d.example")
    shutil.rmtree(lake.home / "commits")
    assert lake.call("rebuild").returncode == 0
    assert covered() == {"b.example": "by itself", "c.example": "agreed", "d.example": "agreed"}
    suppress("--from", warning_list(tmp_path, "hostname", ["d.example"]), "--undo")
    undo_set(lake.warehouse, lake.settings, "partners")
    assert "undone already" in undo_set(lake.warehouse, lake.settings, "partners")[0]
    assert set(covered()) == {"b.example"}


@pytest.mark.parametrize(
    "data",
    [
        *(LIST.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        LIST.replace("\n", "\r\n").encode(),
        "".join(f'"{line}",,\n' for line in LIST.splitlines()).encode(),
    ],
)
def test_a_list_is_read_however_it_was_saved(tmp_path, data):
    (tmp_path / "list").write_bytes(data)
    assert scopes(tmp_path / "list") == RULES


def test_with_urls_extends_the_hosts_of_a_list(tmp_path):
    (tmp_path / "list").write_text(LIST)
    assert scopes(tmp_path / "list", with_urls=True) == RULES | {"xn--bcher-kva.example": "host"}


@pytest.mark.parametrize(
    ("type_", "entries", "expected"),
    [
        (
            "string",
            ["a.example", ".b.example", "A" * 32],
            {"a.example": "value", "*.b.example": "wildcard", "a" * 32: "file"},
        ),
        (
            "hostname",
            ["a.example", ".b.example.", "192.0.2.1"],
            {"*.a.example": "wildcard", "*.b.example": "wildcard", "192.0.2.1": "value"},
        ),
        (
            "cidr",
            ["192.0.2.9/24", "2001:db8::/32", "198.51.100.1/32"],
            {"192.0.2.0/24": "range", "2001:db8::/32": "range", "198.51.100.1": "host"},
        ),
    ],
)
def test_a_warning_list_means_what_it_does_in_misp(tmp_path, type_, entries, expected):
    path = warning_list(tmp_path, type_, [*entries, "abuse@a.example"])
    assert scopes(path) == expected
    assert re.match(r"Left out 1 entry.\n.*record 4: 'abuse@a.example'", read_allowlist(path).notes[-1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.example\nnot a value\n", "Line 2: 'not a value' is not"),
        ("a.example\n203.0.113.0/33\n", "Line 2: .* is not a range"),
        ("a.example,b.example\nc.example,d.example\n", "several columns .* --column 1"),
        ("# nothing\n", "holds no hash"),
        ('{"name": "x", "list": ["a"], "type": "regex"}', "type 'regex'"),
        ('{"objects": []}', "no column of hashes"),
        ("a.example b.example c.example d.example", "over 3 entries"),
    ],
)
def test_a_bad_list_is_refused_whole(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(allowlists, "MAX_ENTRIES", 3)
    (tmp_path / "list").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_allowlist(tmp_path / "list")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "a.example/\nhttps://b.example\n",
            {"a.example": "value", "a.example/": "value", "b.example": "value", "b.example/": "value"},
        ),
        (
            "a.example:443\nhttps://b.example/*\nhttps://*.c.example/\n",
            {"a.example": "value", "b.example": "host", "*.c.example": "wildcard"},
        ),
        ("http://a.example/x our site\n", {"a.example/x": "value"}),
        ("*.my.test\n", {"*.my.test": "wildcard"}),
        ("intranet.acmecorp\n", {"intranet.acmecorp": "value"}),
        ("1,a.example\n2,b.example\n3,com\n", {"a.example": "value", "b.example": "value"}),
        ("Our partners;;\nOwner;Site;Why\nAnn;a.example;see b.example\n", {"a.example": "value"}),
        ("203.0.113.0/24,office\n", {"203.0.113.0/24": "range"}),
        ("203.0.113.0-203.0.113.127\n", {"203.0.113.0/25": "range"}),
        ("127.0.0.1 localhost\n0.0.0.0 a.example\n", {"a.example": "value"}),
        (
            "192.0.2.1 a.example\n192.0.2.2 b.example www.b.example\n",
            dict.fromkeys(["a.example", "b.example", "www.b.example"], "value"),
        ),
        ("! ours\n@@||a.example^\n||ads.example^\n@@||b.example^$domain=c.example\n", {"*.a.example": "wildcard"}),
        ("||a.example^\n", {"*.a.example": "wildcard"}),
        (
            '{"prefixes": [{"ipv4Prefix": "192.0.2.0/28"}, {"ipv6Prefix": "2001:db8::/48"}]}',
            {"192.0.2.0/28": "range", "2001:db8::/48": "range"},
        ),
        (
            '[{"id": 1, "urls": ["*.a.example", "x*.b.example"], "ips": ["192.0.2.0/28"]}]',
            {"*.a.example": "wildcard", "192.0.2.0/28": "range"},
        ),
        (
            '{"values": [{"name": "Storage.Africa", "properties": {"addressPrefixes": ["192.0.2.0/28"]}}]}',
            {"192.0.2.0/28": "range"},
        ),
        (
            '{"hooks": ["192.0.2.0/28"], "domains": {"website": ["*.a.example"]}}',
            {"192.0.2.0/28": "range", "*.a.example": "wildcard"},
        ),
    ],
)
def test_allowlists_as_people_publish_them(tmp_path, text, expected):
    (tmp_path / "list").write_text(text)
    assert scopes(tmp_path / "list") == expected


def test_the_reported_cases(lake, shared):
    cases = json.loads((shared / "cases/allowlists/cases.json").read_text())
    lake.load(ago(1), [indicator(value) for case in cases for value in case["listed"]])
    lake.publish_views()
    rules = []
    for case in cases:
        path = shared / "cases/allowlists" / case["file"]
        rules += read_allowlist(path, with_urls="--with-urls" in case.get("flags", ())).rules
    suppress_set(lake.warehouse, lake.settings, "cases", rules, "")
    exported = [value for (value,) in lake.rows("SELECT value FROM exported")]
    assert exported == [value for case in cases for value in case["expect"].get("exported", ())]
