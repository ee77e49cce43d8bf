import bz2
import gzip
import json
import os
import subprocess
import sys
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pytest

from ioclake.observables.kinds import normalise
from ioclake_pipelines.feeds.stix import PackageError, check_archive, conformance, limits, read_package
from ioclake_pipelines.feeds.stix.patterns import read_pattern
from tests.feeds.stix.reading import DAY, MD5, SHA256, bundle, item, read, zipped
from tests.lake import ago

A, B = item(0, name="Bär"), item(1)
BOTH = ["http://a.example/0", "http://a.example/1"]
TEXT = json.dumps(bundle(A, B), ensure_ascii=False)
PRETTY = json.dumps(bundle(A, B), ensure_ascii=False, indent="\t").replace("\n", "\r\n")


@pytest.mark.parametrize(
    "content",
    [
        *(PRETTY.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        *(
            json.dumps(value, ensure_ascii=False)
            for value in ([A, B], {"objects": [A, B], "type": "bundle"}, {"objects": [bundle(A), B], "more": False})
        ),
        json.dumps(A, ensure_ascii=False) + "\r\n\r\n" + json.dumps(bundle(B)),
        zipped({"out/": "", "out/url_20260304_1": TEXT, "__MACOSX/._url_20200101.json": "\0", "read.me": "Hi"}),
        zipped({"2.json": json.dumps(B), "1.json": json.dumps(A, ensure_ascii=False)}),
        gzip.compress(PRETTY.encode("utf-16")),
        zipped({"1.json": json.dumps(A, ensure_ascii=False), "2.json.bz2": bz2.compress(json.dumps(B).encode())}),
    ],
    ids=range(13),
)
def test_every_way_of_saving_gives_the_same_rows(content):
    result, plain = read(content), read(TEXT)
    assert result.values == BOTH
    assert (result.listings, result.stix_objects, result.rejects) == (plain.listings, plain.stix_objects, [])


@pytest.mark.parametrize("text", ["{}", "[]", '{"type": "bundle"}', '{"objects": null}', '{"more": false}'])
def test_a_valid_empty_package(text):
    reading = read(text).reading
    assert (reading.files, reading.warnings) == ({}, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        ("<!doctype html>", "HTML"),
        ('{"response_code": -1, "msg": "No access"}', "not STIX.*No access"),
        ('{"response_code": -1, "msg": "No access", "objects": []}', "not STIX.*No access"),
        ('{"type": "about:blank", "title": "Forbidden"}', "not STIX"),
        ('["a.example"]', "not STIX"),
        ("null", "not STIX"),
        ('{"type": "bundle", "objects": "none"}', "not an array"),
        ('{"objects": [\n{"type": "indicator"},\n]}', "broken at line 3"),
        (TEXT.encode("utf-16")[:-1], "UTF-16"),
        (zipped({"__MACOSX/._a.json": ""}), "no member"),
        (zipped({"hash_20260304.json": TEXT}), "hash feed"),
        (zipped({"url_20260303.json": TEXT}), "package of 2026-03-03"),
        (zipped({"a.json": TEXT})[:-30], "not an intact ZIP"),
        (gzip.compress(TEXT.encode())[:-9], "not an intact file"),
        (bz2.compress(TEXT.encode()).replace(b"&SY", b"&SYodd"), "not an intact file"),
        ("[" * 5000, "nested past the limit"),
        *(
            (f'[{{"type": "indicator", "x": {"[" * depth}{"]" * depth}}}, {json.dumps(B)}]', "limit of 500 levels")
            for depth in (500, 5000)
        ),
    ],
    ids=range(19),
)
def test_refusal(content, cause):
    with pytest.raises(PackageError, match=cause):
        read(content)


def test_json_cut_anywhere_is_refused():
    text = json.dumps(bundle(A, item(1, revoked=False, confidence=1.5)))
    for length in range(1, len(text)):
        with pytest.raises(PackageError, match="truncated"):
            read(text[:length])


def test_a_late_failure_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr("ioclake_pipelines.feeds.stix.sink._GROUP_BYTES", 1)
    (tmp_path / "in").write_bytes(zipped({"1.json": TEXT, "2.json": TEXT[:-1]}))
    with pytest.raises(PackageError, match=r"truncated.*2\.json"):
        read_package(tmp_path / "in", "url", DAY, tmp_path / "out")
    assert list((tmp_path / "out").iterdir()) == []


def test_a_long_name_on_a_long_pattern_is_refused():
    pattern = "[url:value IN (" + ",".join(f"'{number}'" for number in range(200)) + ")]"
    with pytest.raises(PackageError, match="once for each value"):
        read(item(name="x" * 1_000_000, pattern=pattern))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_not_a_bad_package(tmp_path):
    (tmp_path / "in").write_text(TEXT, encoding="utf-8")
    (tmp_path / "listings.parquet").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        read_package(tmp_path / "in", "url", DAY, tmp_path)


def test_object_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_OBJECT_CHARACTERS", 2 << 20)
    assert read(bundle(item(description="x" * 1_500_000), B)).values == BOTH
    with pytest.raises(PackageError, match="longer than the limit"):
        read(bundle(item(description="x" * (5 << 20)), B))


@pytest.mark.parametrize("cause", ["encrypted", "limit", "deflate"])
def test_an_intact_zip_passes_the_check_though_it_is_not_unpacked(tmp_path, monkeypatch, cause):
    content = bytearray(zipped({"a.json": TEXT}, zipfile.ZIP_BZIP2 if cause == "deflate" else zipfile.ZIP_DEFLATED))
    content[content.index(b"PK\1\2") + 8] |= cause == "encrypted"
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10 if cause == "limit" else 10_000)
    (tmp_path / "a.zip").write_bytes(content)
    check_archive(tmp_path / "a.zip")
    with pytest.raises(PackageError, match=cause):
        read(bytes(content))


def test_a_damaged_zip_is_refused_or_reads_the_same(tmp_path):
    content = zipped({"a.json": TEXT})
    for at in range(len(content)):
        damaged = content[:at] + bytes([content[at] ^ 0xFF]) + content[at + 1 :]
        try:
            assert read(damaged).values == BOTH
        except PackageError:
            continue
    (tmp_path / "a.zip").write_bytes(zipped({"a.json": TEXT}, zipfile.ZIP_STORED).replace(b"example", b"exampel"))
    with pytest.raises(PackageError, match="CRC"):
        check_archive(tmp_path / "a.zip")


@pytest.mark.parametrize(
    "odd", [rb'"\ud800"', b'"B\xe4r"', b'"a\tb"', b"NaN", b"1e999", b"9" * 5000, b"{}"], ids=range(7)
)
def test_an_odd_property_never_costs_the_value(odd):
    names = ("name", "labels", "confidence", "valid_until", "revoked", "modified", "x")
    text = json.dumps(bundle(item(0, **dict.fromkeys(names, "ODD")), B))
    result = read(text.encode().replace(b'"ODD"', odd))
    assert result.values == BOTH
    stored = [row["object"] for row in result.stix_objects]
    assert duckdb.execute("SELECT unnest(?)::JSON ->> 'id'", [stored]).fetchall() == [(A["id"],), (B["id"],)]


def test_a_surrogate_in_a_value_costs_only_that_value():
    result = read(bundle(A, item(2, pattern="[url:value = 'http://a.example/\ud800']"), 7, B))
    assert result.values == BOTH
    assert {row["stix_id"] for row in result.rejects} == {"indicator--2", None}


@pytest.mark.parametrize("type_", [None, "", " Indicator ", "indicator.", 5])
def test_an_indicator_is_known_despite_an_odd_type(type_):
    result = read(bundle(item(0, type=type_), B, {"type": "x-rule", "id": "x-rule--1", "pattern": B["pattern"]}))
    assert result.values == BOTH
    assert [row["type"] for row in result.stix_objects] == ["indicator", "indicator", "x-rule"]


def test_properties_become_columns():
    odd = item(labels="a", indicator_types=["b", "a"], confidence="80", revoked="true", id=None, type="Indicator")
    (row,) = read(odd).listings
    assert (row["labels"], row["confidence"], row["revoked"], row["stix_id"]) == (["a", "b"], 80, True, None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-01-02T03:04:05Z", (2026, 1, 2, 3, 4, 5)),
        ("2026-01-02T03:04:05.1234567891Z", (2026, 1, 2, 3, 4, 5, 123456)),
        ("2026-01-02T03:04:05.5+08:00", (2026, 1, 1, 19, 4, 5, 500000)),
        ("2026-01-02 03:04:05", (2026, 1, 2, 3, 4, 5)),
        ("2016-12-31T23:59:60Z", (2016, 12, 31, 23, 59, 59)),
        ("9999-12-31T23:59:59-05:00", (9999, 12, 31, 23, 59, 59, 999999)),
        ("02/01/2026", None),
    ],
)
def test_time(text, expected):
    (row,) = read(item(valid_until=text, valid_from=text)).listings
    assert row["valid_until"] == row["valid_from"] == (expected and datetime(*expected, tzinfo=UTC))


def test_rows_do_not_depend_on_the_locale_or_time_zone():
    content = json.dumps(A | {"valid_from": "2020-01-02 03:04:05"}, ensure_ascii=False).encode()
    code = f"from tests.feeds.stix.reading import read; print(ascii(read({content!r}).listings))"
    variables = os.environ | {"TZ": "JST-9", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    output = subprocess.check_output([sys.executable, "-c", code], env=variables, cwd=Path(__file__).parents[3])
    assert output.decode().strip() == ascii(read(content).listings)


def test_a_repeated_indicator_lists_each_value_once_for_each_version():
    newer = item(0, modified="2026-01-02T00:00:00Z", revoked=True)
    result = read(bundle(newer, B, item(0, modified="2026-01-01T00:00:00Z"), B, B | {"id": "indicator--other"}))
    assert [(row["stix_id"], row["revoked"]) for row in result.listings] == [
        ("indicator--0", True),
        ("indicator--1", False),
        ("indicator--0", False),
        ("indicator--other", False),
    ]
    assert len(result.stix_objects) == 5


def test_bare_objects_are_listed_only_without_indicators():
    file = {"type": "file", "hashes": {"MD5": MD5, "SHA-256": SHA256, "SSDEEP": "3:a"}}
    seen = {"type": "observed-data", "objects": {"0": {"type": "url", "value": "http://b.example/it's"}}}
    rows = read(bundle(file, seen)).listings
    assert {row["value"]: row["file_hash"] for row in rows} == {
        MD5: SHA256,
        SHA256: None,
        "http://b.example/it's": None,
    }
    assert read(zipped({"1.json": json.dumps([file, seen]), "2.json": TEXT})).values == BOTH


def test_warnings():
    assert "no listing" in read(bundle({"type": "malware"})).reading.warnings[0]
    assert "1 invalid" in read(bundle(A, item(1, pattern="?"))).reading.warnings[0]
    assert "one page" in read({"objects": [A], "more": True}).reading.warnings[0]
    assert read(bundle(A, item(1, pattern_type="yara"))).reading.warnings == []


def test_the_same_package_gives_the_same_bytes(tmp_path):
    (tmp_path / "in").write_text(json.dumps(bundle(A, B, A, item(2, pattern="?"))))
    first, second = (read_package(tmp_path / "in", "url", DAY, tmp_path / name).files for name in "ab")
    assert len(first) == 4
    assert [path.read_bytes() for path in first.values()] == [path.read_bytes() for path in second.values()]


def test_malware_names_an_early_revocation_and_an_empty_lifetime_reach_sql(lake):
    never = item(2, valid_from="9000-01-01T00:00:00Z", valid_until="9000-01-01T00:00:00Z")
    lake.load(ago(3), [never])
    link = {"type": "relationship", "relationship_type": "indicates", "source_ref": A["id"], "target_ref": "malware--1"}
    lake.load(ago(2), [item(0, modified="2026-01-02T00:00:00Z", revoked=True, pattern=None)])
    lake.load(
        ago(1),
        [A | {"modified": "2026-01-01T00:00:00Z"}, B, link, {"type": "malware", "id": "malware--1", "name": "Tern"}],
    )
    lake.publish_views()
    assert lake.rows("SELECT value, malware FROM listing_malware") == [(BOTH[0], "Tern")]
    assert lake.rows("SELECT value FROM indicators WHERE revoked") == [(BOTH[0],)]
    assert lake.rows("SELECT active FROM indicators ORDER BY value") == [(False,), (True,), (False,)]


def test_conformance_counts_what_stix2_accepts_and_notices_a_misreading(monkeypatch):
    moment = "2026-01-01T00:00:00.000Z"
    good = item(id="indicator--00000000-0000-4000-8000-000000000000", labels=["a"], valid_from=moment)
    sample = [json.dumps(good), json.dumps(B)]
    assert conformance.check_sample(sample) == conformance.Conformance(2, 1, [])
    monkeypatch.setattr(conformance, "read_pattern", lambda pattern: read_pattern(pattern.replace("/1", "/2")))
    (sentence,) = conformance.check_sample(sample).disagreements
    assert "indicator--1" in sentence and "a.example" not in sentence  # a value may be marked


def test_real_files(shared):
    allowed = {"amnesty_novispy": 7, "elastic_shellter": 6}  # addresses given as domains; repaired brackets
    paths = sorted(shared.glob("stix/*.expected.json"))
    assert paths
    for path in paths:
        name = path.name.removesuffix(".expected.json")
        expected = {normalise(*pair)[:2] for pair in json.loads(path.read_bytes())["observables"]}
        rows = read(path.with_name(f"{name}.json").read_bytes()).listings
        assert expected <= {(row["kind"], row["value"]) for row in rows}, name
        extra = [row for row in rows if (row["kind"], row["value"]) not in expected]
        assert len(extra) == allowed.get(name, 0), name
        assert all(row["repaired"] or row["kind"] == "ipv4" for row in extra), name
