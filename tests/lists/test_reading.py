"""What comes with each value, what the reader says, and what it refuses."""

import gzip
import json
import random
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest

from ioclake.lists import tables
from ioclake.lists.details import moment
from ioclake.lists.entries import Refused
from ioclake.lists.misp import manifest_events
from ioclake.lists.reader import Reading, holds_stix
from tests.lists.test_producers import CASES, IP, IP2, LINK, MD5, OTHER_MD5, SHA1, SHA256, URL, A, B, lines

UUID = "11111111-2222-3333-4444-555555555555"
MANIFEST = json.dumps({UUID: {"info": "A campaign", "timestamp": "1772409600"}})


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        if isinstance(content, str | bytes):
            (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
            content = tmp_path / "file"
        reading = Reading(content, "file", **options)
        return {row["value"]: row for table in reading for row in table.to_pylist()}, reading

    return read


def fields(row, names):
    return tuple(row[name] for name in names.split())


def attribute(type_, value, *tags, **more):
    return {"type": type_, "value": value, "to_ids": True, "Tag": [{"name": tag} for tag in tags], **more}


def event():
    attributes = [
        attribute("domain|ip", f"{A}|{IP}", "c2", first_seen="2026-02-01T10:00:00+01:00"),
        attribute("url", URL, "tlp:red", "PAP:AMBER"),
        attribute("domain", B, to_ids=False),
        attribute("ip-dst|port", f"{IP2}|443", deleted=True),
        attribute("link", LINK),
    ]
    hashes = [attribute("md5", MD5, "tlp:clear"), attribute("sha256", SHA256), attribute("imphash", OTHER_MD5)]
    objects = [{"name": "file", "Attribute": hashes}, {"name": "x509", "Attribute": [attribute("sha1", SHA1)]}]
    tags = [{"name": "tlp:green"}, {"name": 'misp-galaxy:malpedia="Emotet"'}]
    about = {"uuid": UUID, "info": "A campaign", "date": "2026-03-02", "Tag": tags}
    return json.dumps({"Event": about | {"Attribute": attributes, "Object": objects}})


def test_a_table_gives_what_it_says_of_each_value_and_names_its_columns(read):
    rows, reading = read(
        lines(
            "# Shared under TLP:GREEN",
            "First seen;SHA256;MD5;Malware;Tags;Confidence;TLP;Expires;Reference",
            f"14/03/2026 10:00;{SHA256};{MD5.upper()};Emotet;loader, PAP:RED;high;AMBER + STRICT;2027-01-01;{LINK}",
            f"02/04/2026;;{OTHER_MD5};n/a;;80%;white;;",
            f"soon;;{'e' * 32};;;;for your eyes;;",
            ";;zz;;;;;;",
        )
    )
    said = "first_seen family labels confidence tlp pap file_hash"
    first_seen = datetime(2026, 3, 14, 10, tzinfo=UTC)
    assert fields(rows[MD5], said) == (first_seen, "Emotet", ["loader"], 85, "amber+strict", "red", SHA256)
    assert fields(rows[SHA256], "file_hash valid_until") == (None, datetime(2027, 1, 1, tzinfo=UTC))
    assert fields(rows[OTHER_MD5], said) == (datetime(2026, 4, 2, tzinfo=UTC), None, [], 80, "green", None, None)
    assert rows["e" * 32]["tlp"] == "red"
    assert "Took SHA256 and MD5; first seen from First seen;" in reading.notes[0]
    assert "Passed over Reference" in reading.notes[0]
    assert "Left out 1 date, such as 'soon'" in reading.notes[1]
    assert [(one.place, one.original) for one in reading.rejects] == [("file, line 6", "zz")]


@pytest.mark.parametrize(
    "text",
    [
        lines("# TLP:RED", A),
        lines(A, B, "TLP: Red"),
        lines("Acme (TLP:RED),", "domain,note", f"{A},x"),
        lines("domain,handling", f"{A},TLP:RED"),
        lines("TLP:RED", "", "In March the loader was seen to call a[.]example, as it still does."),
        json.dumps({"tlp": "red", "indicators": [{"value": A, "tlp": "green"}]}),
    ],
)
def test_a_marking_anywhere_above_or_beside_a_value_is_kept(read, text):
    assert read(text)[0][A]["tlp"] == "red"


def test_dates_are_read_as_people_write_them_and_never_guessed():
    for text in (
        "2026/3/14 15:00",
        "14 March 2026, 3:00 PM",
        "Sat, 14 Mar 2026 16:00:00 +0100",
        "1773500400",
        "46095.625",
    ):
        assert moment(text) == datetime(2026, 3, 14, 15, tzinfo=UTC), text
    assert moment("03/04/2026") is None


def test_misp_takes_to_ids_and_inherits_tags(read):
    rows, reading = read(event())
    assert set(rows) == {A, IP, URL, MD5, SHA256}
    assert fields(rows[IP], "first_seen family tlp") == (datetime(2026, 2, 1, 9, tzinfo=UTC), "Emotet", "green")
    assert "c2" in rows[IP]["labels"]
    assert fields(rows[URL], "tlp pap name") == ("red", "amber", "A campaign")
    assert fields(rows[MD5], "tlp file_hash") == ("green", SHA256)
    assert reading.rejected == 5


def test_a_feed_folder_reads_the_same_zipped(read, tmp_path):
    files = {f"{UUID}.json": event(), "hashes.csv": f"{'f' * 32},{UUID}\n", "manifest.json": MANIFEST}
    files["README.md"] = f"This is our feed. Its terms are at {LINK} and on vendor.example too."
    (tmp_path / "feed").mkdir()
    with zipfile.ZipFile(tmp_path / "feed.zip", "w") as archive:
        for name, text in files.items():
            (tmp_path / "feed" / name).write_text(text)
            archive.writestr(name, text)
    assert read(tmp_path / "feed")[0] == read(tmp_path / "feed.zip")[0] == read(event())[0]
    assert (manifest_events(MANIFEST.encode()), manifest_events(event().encode())) == ({UUID: "1772409600"}, None)


def test_each_sheet_of_a_workbook_is_a_table(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this report"])
    for title, rows in {
        "Network": [["Acme"], [], ["IP", "First seen"], [IP, datetime(2026, 3, 14)]],  # noqa: DTZ001
        "Files": [[SHA256]],
        "References": [[LINK]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "book")
    rows, _ = read(tmp_path / "book")
    assert (set(rows), rows[IP]["first_seen"]) == ({IP, SHA256}, datetime(2026, 3, 14, tzinfo=UTC))


def test_a_column_that_is_first_filled_far_down_is_read(read, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_ROWS", 10)
    domains = [f"{number}.example" for number in range(35)]
    assert set(read(lines("domain,sha256", *(f"{name}," for name in domains), f",{SHA256}"))[0]) == {*domains, SHA256}


def test_a_chosen_column_settles_a_doubt(read):
    text = lines("src_ip,dst_ip,port", f"{IP},{IP2},80")
    with pytest.raises(Refused, match=r"src_ip \(such as .* and dst_ip .* --column"):
        read(text)
    for column in ("dst_ip", "DST IP", "2"):
        assert set(read(text, columns=[column])[0]) == {IP2}
    assert set(read(text, columns=["1", "2"])[0]) == {IP, IP2}
    assert set(read(lines("a,b", f"{A},{B}"), columns=["b"])[0]) == {B}
    with pytest.raises(Refused, match=r"no column 'ip'. It has src_ip, dst_ip and port"):
        read(text, columns=["ip"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines("date,SSL certificate SHA1", f"2026-01-01,{SHA1}"), "only looks like them"),
        (lines("####", "# SSL Certificate Blacklist", "# date,SHA1", f"2026-01-01,{SHA1}"), "only looks like them"),
        (lines("Indicador;Fuente", f"{A};{LINK}", f"{B};{URL}"), "several columns"),
        (lines("# JA3 fingerprints", MD5), "stands under 'JA3"),
        (lines(f"{MD5},{OTHER_MD5}", f"{OTHER_MD5},{MD5}"), "several columns"),
        (json.dumps([{"source": {"ip": IP}, "destination": {"ip": IP2}}]), "several columns"),
        (lines("url,note", f'{URL},"open', f"{URL}2,x"), "line 2 opens a quote"),
        (lines("url,note", "http://a.example/a,b.exe,x"), "more cells than the header"),
        (gzip.compress(lines(*[A] * 1000).encode(), mtime=0)[:-12], "cut short"),
        (json.dumps([A, B])[:-5], "cut short"),
        (MANIFEST, "none of its events"),
        (json.dumps({"name": "Popular", "type": "hostname", "list": [A]}), "allows it"),
        (f'<?xml version="1.0"?><ioc xmlns="{LINK}"/>', "is XML"),
        (f"alert tcp any any -> {IP} any (reference:url,{LINK};)", "rules for an IDS"),
        (f"<html><body>Not found. Try {LINK}</body></html>", "a web page"),
        (f"Too many requests. Our limits are at {LINK} for you.", "a web page or other text"),
        ("%PDF-1.7", "is a PDF"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(Refused, match=cause):
        read(content, prose=False)


def test_stix_is_left_to_its_own_reader(read, tmp_path):
    with pytest.raises(Refused, match="is STIX"):
        read(gzip.compress(json.dumps({"objects": [{"id": f"indicator--{UUID}"}]}).encode()))
    assert holds_stix(tmp_path / "file")
    read(event())
    assert not holds_stix(tmp_path / "file")


def test_a_mangled_file_is_read_or_refused(read):
    chance = random.Random(1)
    texts = [event(), *(text for text, _ in CASES.values())]
    outcomes = set()
    for _ in range(250):
        text = chance.choice(texts)
        for _ in range(3):
            place, other = chance.randrange(len(text) + 1), chance.choice(texts)
            start = chance.randrange(len(other))
            text = (
                text[:place] + other[start : start + chance.choice([0, 1, 1, 30])] + text[place + chance.randrange(3) :]
            )
        try:
            outcomes.add(bool(read(text)[0]))
        except Refused:
            outcomes.add("refused")
    assert {True, "refused"} <= outcomes


def test_quotes_that_a_spreadsheet_kept_are_dropped(read):
    row = ",".join(f'" ""{cell}"""' for cell in (A, "Emotet"))
    assert read(lines("ioc,malware", row))[0][A]["family"] == "Emotet"
