import bz2
import gzip
import json
import lzma
import random
import zipfile
from datetime import datetime

import openpyxl
import pytest

from ioclake.files import streams
from tests.hunt.listed import LONE_MD5, OTHER_PORT, PAGE, URL
from tests.lake import ago, indicator

NOON = "2023-11-14T22:13:20+00:00"
CSV = f"time,client,url\n2023-11-14T22:13:20Z,10.0.0.1,http://ok.example/\n2023-11-14T22:13:20Z,10.0.0.2,{URL}\n"
APART = "Time,Client IP,Host,Path\n2023-11-14T22:13:20Z,10.0.0.2,evil.example,/gate.php?id=7\n"
ZEEK = "#separator \\x09\n#fields\tts\tid.orig_h\thost\turi\n1700000000.000\t10.0.0.2\tevil.example\t/gate.php?id=7\n"
EVE = {"timestamp": "2023-11-14T23:13:20.000+0100", "event_type": "fileinfo", "src_ip": "203.0.113.1", "src_port": 80}
EVE |= {"dest_ip": "10.0.0.2", "dest_port": 50000, "http": {"hostname": "evil.example", "url": "/gate.php?id=7"}}
SYSMON = {"System": {"Computer": "10.0.0.2"}, "EventData": {"UtcTime": "2023-11-14 22:13:20.000", "Cmd": f"curl {URL}"}}

# The same event as it may be saved, and its line.
LOGS = {
    "csv": (CSV, 3),
    "semicolons": (CSV.replace(",", ";"), 3),
    "tabs": (CSV.replace(",", "\t"), 3),
    "separator hint": ("sep=|\n" + CSV.replace(",", "|"), 4),
    "byte order mark": (CSV.replace("\n", "\r\n").encode("utf-8-sig"), 3),
    "utf-16": (CSV.encode("utf-16"), 3),
    "utf-16 with no mark": (CSV.encode("utf-16-be"), 3),
    "windows-1252": (CSV.replace("ok.", "é.").encode("cp1252"), 3),
    "old mac": (CSV.replace("\n", "\r"), 3),
    "title and empty rows": ("\nProxy export,,\nMade by,Ann,\n,,\n" + CSV.replace("\n", "\n\n,,\n"), 11),
    "a title as wide as the header": ("Log for Sales, IT, Legal, and HR\n\n" + APART, 4),
    "a wider title": ("Report,Proxy,Period,December,Made by,Ann\n" + APART, 3),
    "a title that holds a column's name": ("Date,Monday,By,Ann\n" + APART, 3),
    "quoted": ("\n".join('"' + row.replace(",", '","') + '"' for row in CSV.splitlines()), 3),
    "cell of many lines": (CSV.replace("http://ok.example/", '"a\n""b"",\nc"'), 5),
    "gzip": (gzip.compress(CSV[:30].encode()) + gzip.compress(CSV[30:].encode()), 3),
    "bzip2": (bz2.compress(CSV.encode()), 3),
    "bzip2, fast": (bz2.compress(CSV.encode(), 1), 3),
    "xz": (lzma.compress(CSV.encode("utf-16")), 3),
    "zeek": (ZEEK + "#close\t2023-11-14\n", 3),
    "two zeek logs": ("#fields\tts\tquery\n1700000000.0\tok.example\n" + ZEEK, 5),
    "zeek json": ('{"ts":1700000000.0,"id.orig_h":"10.0.0.2","host":"evil.example","uri":"/gate.php?id=7"}', 1),
    "w3c": (
        "#Fields: date time c-ip cs-host cs-uri-stem cs-uri-query\n"
        "2023-11-14 22:13:20Z 10.0.0.2 evil.example /gate.php id=7",
        2,
    ),
    "suricata": ("\n" + json.dumps(EVE).replace("/", "\\/"), 2),
    "sysmon": (json.dumps({"Event": SYSMON}), 1),
    "json after a syslog header": ("Nov 14 22:13:20 ids suricata: " + json.dumps(EVE).replace("/", "\\/"), 1),
    "json array": (json.dumps([{"ts": 1}, EVE]), 1),
    "indented json": (json.dumps([{"ts": 1}, EVE], indent=2), 5),
    "squid": (f"1700000000.000     16 10.0.0.2 TCP_MISS/200 0 GET {URL} - HIER_DIRECT/203.0.113.1 -\n", 1),
    "key and value": (f'fw: time={NOON} srcip=10.0.0.2 hostname="evil.example" url="/gate.php?id=7"', 1),
}


def test_every_way_of_saving_an_event_gives_the_same_hit(hunt):
    result = hunt(*(log for log, _ in LOGS.values()))
    for number, (name, (_, line)) in enumerate(LOGS.items()):
        found = [
            hit[1:]
            for hit in result.only("file", "line", "value", "match", "time", "client")
            if hit[0] == f"log{number}"
        ]
        assert found == [(line, URL, "exact", NOON, "10.0.0.2")], name
    assert result.summary.endswith("could not read 0.")


def test_line_numbers_hold_across_blocks(hunt, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 4999)
    rows = ["note,url", *(f'"{"x" * 900}\n{number}",{URL}' for number in range(150))]
    result = hunt("\r\n".join(rows).encode("utf-16"), gzip.compress("\n".join(rows).encode()))
    assert result.only("line") == [(line,) for line in range(2, 302, 2)] * 2
    assert result.summary.endswith("Read 602 lines; could not read 0.")


def test_a_workbook_is_read_sheet_by_sheet_with_its_row_numbers(hunt, tmp_path):
    book = openpyxl.Workbook()
    book.active["B3"] = f"Seen: {LONE_MD5}"
    sheet = book.create_sheet("Proxy")
    for row in (["Export"], [], ["time", "client", "host", "port", "dest_port", "uri"]):
        sheet.append(row)
    sheet.append([datetime.fromisoformat("2023-11-14 22:13:20"), "10.0.0.2", "evil.example", None, 8080, "/panel"])
    book.save(tmp_path / "a.xlsx")
    assert hunt("", tmp_path / "a.xlsx").only("file", "line", "value", "time") == [
        (f"{tmp_path}/a.xlsx[Sheet]", 3, LONE_MD5, None),
        (f"{tmp_path}/a.xlsx[Proxy]", 4, OTHER_PORT, "2023-11-14T22:13:20"),
    ]


def test_a_tunnel_shows_only_a_host(hunt):
    squid = "1700000000.000 16 10.0.0.2 TCP_TUNNEL/200 0 CONNECT front.example:443 - HIER_DIRECT/192.0.2.7 -"
    result = hunt(squid, '10.0.0.2 - - "CONNECT front.example:443 HTTP/1.1" 200', hosts=True)
    assert result.only("value", "match") == [("192.0.2.7", "exact"), (PAGE, "host"), (PAGE, "host")]


def test_a_line_that_does_not_fit_is_counted_and_still_searched(hunt):
    logs = [
        f'{{"a": 1}}\n{{"url": "{URL}", "cut\n{{"a": 2}}\n',
        f"1700000000.000 1 10.0.0.2 TCP_MISS/200 0 GET http://ok.example/ -\nrestart {URL}\n",
        f"#fields\ta\tb\n{URL}\n",
        f'name,url\n"never closed,{URL}\nb,{URL}\nc,d\n',
        f"an ordinary first line of text\n\0\0{URL}\n",
    ]
    result = hunt(*logs)
    assert result.only("file", "line") == [("log0", 2), ("log1", 2), ("log2", 2), ("log3", 2), ("log3", 3), ("log4", 2)]
    assert result.summary.count("1 damaged or not in that format, and searched only as text (line 2)") == 5
    assert result.summary.endswith("6 hits. Read 13 lines; could not read 5.")


def test_what_cannot_be_read_is_never_no_hits(hunt, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr("[Content_Types].xml", URL)
    packed = gzip.compress(b"nothing\n" * 100)
    causes = {
        "cut short": packed[:-9],
        "damaged gzip": packed[:-8] + b"\0" * 8,
        "is binary": random.Random(1).randbytes(5000),
        "Windows event log": b"ElfFile\0" + b"\0" * 100,
        "not a readable workbook": tmp_path / "a.docx",
    }
    summary = hunt(*causes.values()).summary
    errors = [line for line in summary.splitlines() if line.startswith("Error:")]
    assert all(cause in error for cause, error in zip(causes, errors, strict=True))
    assert "No hits" not in summary
    assert "Incomplete: 5 files" in summary


def test_hits_before_the_cut_are_kept(hunt):
    noise = "\n".join(str(random.Random(seed).random()) for seed in range(500))
    assert hunt(gzip.compress(f"{URL}\n{noise}".encode())[:-100]).only("line", "value") == [(1, URL)]


@pytest.mark.parametrize(
    "saved",
    [
        lambda events: json.dumps({"took": 1, "hits": {"hits": [{"_source": event} for event in events]}}),
        lambda events: json.dumps({"Records": [*events, *[{"n": 1}] * 9]}, indent=2),
        lambda events: json.dumps({"Records": events}, indent=2)[:-6],
        lambda events: "// exported\n" + json.dumps(events, indent=2),
    ],
    ids=["two deep", "too long to join", "cut short", "after a comment"],
)
def test_each_event_in_an_envelope_keeps_its_own_client(hunt, monkeypatch, saved):
    monkeypatch.setattr("ioclake.hunt.reading._MAX_RECORD_LINES", 60)
    clients = [f"10.0.0.{number}" for number in range(9)]
    events = [{"time": NOON, "src_ip": ip, "host": "evil.example", "uri": "/gate.php?id=7"} for ip in clients]
    assert hunt(saved(events)).only("value", "client") == [(URL, client) for client in clients]


def test_real_logs(hunt, lake, shared):
    logs = shared / "logs"
    event = json.loads((logs / "sysmon_process_create.jsonl").read_text().splitlines()[0])["Event"]
    hashes = dict(pair.split("=") for pair in event["EventData"]["Hashes"].split(","))
    zeek_md5 = (logs / "zeek_files.tsv.log").read_text().splitlines()[8].split("\t")[19]
    defender = (logs / "defender_process.csv").read_text().splitlines()[1].split(",")
    http = json.loads((logs / "zeek_http.json.log").read_text().splitlines()[1])
    eve = json.loads((logs / "suricata_eve.json").read_text())
    squid = (logs / "squid_access.log").read_text().splitlines()[1].split()
    expected = {
        "sysmon_process_create.jsonl": (1, hashes["SHA256"].lower(), "exact", event["System"]["Computer"]),
        "zeek_files.tsv.log": (9, zeek_md5, "exact", "192.168.33.10"),
        "defender_process.csv": (2, defender[6], "exact", None),
        "zeek_http.json.log": (2, f"http://{http['host']}{http['uri']}", "exact", http["id.orig_h"]),
        "suricata_eve.json": (1, f"http://{eve['http']['hostname']}{eve['http']['url']}", "exact", eve["dest_ip"]),
        "squid_access.log": (2, squid[6] + "?stripped=1", "path", squid[2]),
    }
    lake.load(ago(1), [indicator(value) for value in (hashes["IMPHASH"], *(hit[1] for hit in expected.values()))])
    lake.publish_views()
    result = hunt(*(logs / name for name in expected), lake=lake)
    for name, hit in expected.items():
        assert (str(logs / name), *hit) in result.only("file", "line", "value", "match", "client")
    assert {hit["value"] for hit in result.hits} == {hit[1] for hit in expected.values()}
    assert all(hit["time"].endswith("+00:00") for hit in result.hits)
    assert result.summary.endswith("could not read 0.")
