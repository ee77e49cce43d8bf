"""The formats with one indicator a line: zeek, csv and list."""

import csv
import re

import duckdb

from tests.exports.samples import AWKWARD, FAMILY, FORMULA, HASHES, LINE_SEPARATOR, UNC_PATH, url_indicator
from tests.lake import ago, indicator


def as_zeek_reads(path):
    header, *lines = path.read_bytes().splitlines()
    assert header == b"#fields\tindicator\tindicator_type\tmeta.source\tmeta.desc\tmeta.url"
    assert len(path.read_text(encoding="utf-8").splitlines()) == len(lines) + 1
    rows = [line.split(b"\t") for line in lines]
    assert all(len(row) == 5 and all(row) and not row[0].startswith(b"#") for row in rows)
    return [[re.sub(rb"\\x(..)", lambda found: bytes([int(found[1], 16)]), field) for field in row] for row in rows]


def test_zeek_keeps_awkward_values_in_their_fields(awkward, write):
    exported = write(awkward, "zeek")
    rows = {row[0].decode(): [field.decode() for field in row[1:]] for row in as_zeek_reads(exported.path)}
    assert {value: row[0].removeprefix("Intel::") for value, row in rows.items()} == {
        **dict.fromkeys(HASHES, "FILE_HASH"),
        "listed.example": "DOMAIN",
        "xn--bcher-kva.example": "DOMAIN",
        "198.51.100.7": "ADDR",
        "2001:db8::7": "ADDR",
        'a.example/it\'s?q="x",y': "URL",
        "a.example/back\\slash\\'\\": "URL",
        "a.example/tab\tand\r\nbreak": "URL",
        "a.example/路径/😀": "URL",
        "a.example/two words": "URL",
        "a.example/one\u2028shared.example": "URL",
        "a.example/x": "URL",
    }
    assert rows[HASHES[2]][1:] == ["ioclake", f"Listed {ago(2)}; verdict: malicious; family: {FAMILY}", "-"]
    assert (exported.written, exported.withheld) == (len(rows), {"unwritable": 1})


def test_zeek_is_not_given_a_wildcard_that_it_could_never_match(lake, write):
    lake.load(ago(1), [indicator("*.wild.example")])
    lake.publish_views()
    assert write(lake, "zeek")[:2] == (0, {"unwritable": 1})


def test_zeek_urls_are_what_zeek_sees(lake, write):
    seen = {
        "HTTP://User:pw@A.Example:80/Path#fragment": b"a.example/Path",
        "https://b.example": b"b.example/",
        "http://c.example?x=1": b"c.example/?x=1",
        "http://d.example//a%2520b+c": b"d.example//a%20b+c",
        "http://e.example/%ff%23\\x41": b"e.example/\xff#\\x41",
        "ftp://f.example/file": b"f.example/file",
        "g.example/go?to=http://h.example/": b"g.example/go?to=http://h.example/",
        "http://bücher.example/x": b"xn--bcher-kva.example/x",
        "http://[2001:db8::1]/x": b"[2001:db8::1]/x",
    }
    lake.load(ago(1), [url_indicator(url) for url in seen])
    lake.publish_views()
    assert [row[0] for row in as_zeek_reads(write(lake, "zeek").path)] == [seen[url] for url in sorted(seen)]


def test_a_url_with_a_port_matches_with_or_without_it_in_the_host_header(lake, write):
    def build_url(host_header, server_port, uri):
        return f"{host_header}:{server_port}{uri}".encode()

    lake.load(ago(1), [indicator("http://d.example:8080/x"), indicator("http://[2001:db8::1]:81/y")])
    lake.publish_views()
    exported = write(lake, "zeek")
    assert {row[0] for row in as_zeek_reads(exported.path)} == {
        build_url("d.example:8080", 8080, "/x"),
        build_url("d.example", 8080, "/x"),
        build_url("[2001:db8::1]:81", 81, "/y"),
        build_url("[2001:db8::1]", 81, "/y"),
    }
    assert (exported.written, exported.withheld) == (2, {})


def test_no_csv_cell_is_a_formula(awkward, write):
    path = write(awkward, "csv").path
    assert path.read_bytes().startswith(b"\xef\xbb\xbfkind,value,")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = {row["value"]: row for row in csv.DictReader(file)}
    assert set(rows) == set(AWKWARD) - {FORMULA} | {f"'{FORMULA}"}
    assert rows[HASHES[2]] == {
        "kind": "sha256",
        "value": HASHES[2],
        "host": "",
        "first_seen": str(ago(2)),
        "last_seen": str(ago(2)),
        "days_listed": "1",
        "expires_on": str(ago(2 - 365)),
        "enrichment": "answered",
        "verdict": "malicious",
        "malware_family": f"'{FAMILY}",
        "family": f"'{FAMILY}",
        "family_source": "service",
        "labels": "",
        "confidence": "",
        "tlp": "",
    }
    assert duckdb.read_csv(str(path)).select("value").fetchall() == [(value,) for value in rows]


def test_a_list_has_one_value_a_line(awkward, write):
    exported = write(awkward, "list")
    expected = [value.replace("bücher", "xn--bcher-kva") for value in AWKWARD if value != LINE_SEPARATOR]
    assert sorted(exported.path.read_text(encoding="utf-8").splitlines()) == sorted(expected)
    assert (exported.written, exported.withheld) == (len(expected), {"unwritable": 1})


def test_the_url_list_is_as_firewalls_take_it(lake, write):
    lines = {
        "HTTP://User:pw@A.Example:80/Path#fragment": "a.example/Path",
        "https://a.example/Path": "a.example/Path",
        "https://b.example": "b.example/",
        "http://c.example:81/a b/é%20\u2028?to=http://h/": "c.example:81/a%20b/%C3%A9%20%E2%80%A8?to=http://h/",
        "ftp://bücher.example/x": "xn--bcher-kva.example/x",
    }
    lake.load(ago(1), [*map(url_indicator, [*lines, UNC_PATH]), indicator("d.example")])
    lake.publish_views()
    exported = write(lake, "urls")
    assert (exported.path.read_text().splitlines(), exported.withheld) == (
        sorted(set(lines.values())),
        {"unwritable": 1},
    )
