import json

import pytest

from ioclake.hunt import long_records
from ioclake.hunt.search import Options, hunting
from tests.hunt.listed import LONE_MD5, URL

NOON = "2023-11-14T22:13:20+00:00"
FILLER = " ".join(f"http://site{number}.example/a" for number in range(4000))
EVENTS = [{"time": NOON, "src_ip": f"10.0.{n // 250}.{n % 250}", "url": f"http://ok.example/{n}"} for n in range(1500)]
EVENTS[700] = {"time": NOON, "src_ip": "10.9.9.9", "host": "evil.example", "uri": "/gate.php?id=7"}
XML = "<Event><TimeCreated SystemTime='{time}'/><SourceIp>{src_ip}</SourceIp><Url>{url}</Url></Event>"
LINES = {
    "text": f"time={NOON} src=10.9.9.9 {FILLER} {URL} {FILLER} {URL}",
    "commas": f"time={NOON} src=10.9.9.9 " + f"{FILLER} {URL} {FILLER}".replace(" ", ","),
    "an array": json.dumps(EVENTS),
    "an envelope": json.dumps({"took": 1, "hits": {"hits": EVENTS}}, separators=(",", ":")),
    "a long field": json.dumps({"time": NOON, "host": "evil.example", "body": FILLER} | EVENTS[700]),
    "events of Windows": "".join(XML.format(**{"url": URL} | event) for event in EVENTS),
}


def test_a_long_line_gives_the_hit_that_short_ones_would_and_little_of_it_is_parsed(hunt, hunted_lake):
    result = hunt(*LINES.values())
    hits = result.only("file", "line", "value", "match", "time", "client")
    assert hits == [(f"log{number}", 1, URL, "exact", NOON, "10.9.9.9") for number in range(len(LINES))]
    assert result.summary.count("1 event of over 64 KB searched as plain text") == 3
    with hunting(hunted_lake.warehouse, hunted_lake.settings, [hit[0] for hit in hits], Options()) as search:
        assert search.prefilter() <= 2 * len(LINES)


def test_no_cut_loses_a_value_or_makes_one(hunt, monkeypatch):
    monkeypatch.setattr(long_records, "MAX_EVENT_BYTES", 3000)
    middle = f"notbad.example {LONE_MD5} version 192.0.2.7 evil.example GET /gate.php?id=7"
    lines = [f"{'word ' * 390}{'x' * shift} {middle} {'word ' * 900}" for shift in range(1, 120, 7)]
    found = hunt("\n".join(lines)).only("line", "value")
    assert found == [(line, value) for line in range(1, len(lines) + 1) for value in (LONE_MD5, URL)]


@pytest.mark.parametrize("size", [1200, 70_000])
def test_a_value_after_a_long_run_of_anything_is_found(hunt, size):
    fillers = (
        ["a.", "http://a.b/", "a.b/", "%25", "\\", ":", '"', "a=", "[", "é."] if size < 9000 else ["x", "é", "%25"]
    )
    log = "\n".join(filler * (size // len(filler)) + f" {URL}" for filler in fillers)
    assert hunt(log).only("value") == [(URL,)] * len(fillers)
