"""The prefilter may only save time: with it and without it, a hunt finds the same."""

import csv
import io
import json
import random
from base64 import b64encode
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pytest

from ioclake.hunt import index, layouts
from ioclake.hunt.search import COLUMNS, Options, hunting
from tests.hunt import listed

VALUES = [*listed.VALUES[:12], *listed.VALUES[-5:], listed.MD5, "http://evil.example/other", "front.example"]
VALUES += ["a.b.bad.example", "http://www.bad.example/x", "x.2.long-label-under-a-listed-domain.bad.example"]
NUMBERS = ["3325256713", "0xc6336409", "198.51.25609", "0306.063.0144.011", "0xc6.51.100.9", "030614662011"]
MARKS = [*" ,;|'\"()[]<>=:@/\\.-_?&#\t\né", "", "", " ", " ", "%20", "%3D", "\\n", "..", "x", "\x1b[0m"]
MARKS += ["#011", "#012", "&quot;", "&amp;", "\\x22", "\\=", "+", "^", "%22", "${IFS}"]


def respell(value, choose):
    at = choose(range(len(value)))
    return choose(
        [
            value,
            value,
            value.upper(),
            value.replace("http://", ""),
            value.replace(".", "[.]").replace("http", "hxxp"),
            value.replace("example", choose(["example.", "example:80", "ｅxample"])),
            value.replace("//", choose(["//user@", "//.", "///", "\\/\\/"])),
            value.replace("198.51.100.9", choose(NUMBERS)),
            value.replace("192.0.2.7", "192.000.002.007").replace("::", ":0:0:0:0:0:"),
            value[:at] + quote(value[at], safe="").replace(value[at], f"%{ord(value[at]):02x}") + value[at + 1 :],
            value[:at] + choose(MARKS) + value[at:],
            "http://safe.example/?u=" + quote(value, safe=""),
            f"/run?c=wget{choose(['%20', '+', '%2520'])}{value}%20-q",
            value[:at] + choose(["&#{};", "&#x{:x};", "\\x{:02x}", "%{:02X}"]).format(ord(value[at])) + value[at + 1 :],
            value.replace(".", choose(["\\.", " [.] ", " dot ", "[.", "&period;", "(dot)"])),
            value.replace("http", choose(["hxtp", "meow", "http[s]"])).replace("://", choose(["://", ": //", "__"])),
            f"curl {value}".encode().hex().upper(),
            "".join(f"({len(label)}){label}" for label in value.split(".")) + "(0)",
            f"=?utf-8?B?{b64encode(value.encode()).decode()}?=",
            f"https://urldefense.com/v3/__{value}__;!!Ab$",
            "https://urldefense.proofpoint.com/v2/url?u=" + quote(value).replace("%", "-").replace("/", "_") + "&d=x",
        ]
    )


def fields(choose):
    value = respell(choose(VALUES), choose)
    value = choose([value, respell(value, choose)])
    host, slash, path = value.removeprefix("http://").partition("/")
    wrapped = choose(["", "a"]) + choose(MARKS) + value + choose(MARKS) + choose(["", "b"])
    apart = host + choose([" GET ", " CONNECT ", ",", "\t", "#011", " 8080 "]) + slash + path
    return choose([(value, "", "", ""), ("", host, slash + path, ""), ("", "", "", wrapped), ("", "", "", apart)])


def logs(seed, count):
    choose = random.Random(seed).choice
    names, rows = ("url", "host", "uri", "note"), [fields(choose) for _ in range(count)]
    table = io.StringIO()
    csv.writer(table).writerows([names, *[("a", "b", "c", "d")] * 200, *rows])
    objects = [dict(zip(names, row, strict=True)) for row in rows]
    collected = [choose([each, {"message": " ".join(map("=".join, each.items()))}]) for each in objects]
    lines = [choose(["".join(row), f"app: {json.dumps(each)}"]) for row, each in zip(rows, objects, strict=True)]
    return "\n".join(map(json.dumps, collected)), table.getvalue(), "\n" * 200 + "\n".join(lines)


@pytest.mark.parametrize(("hosts", "count"), [(False, 400), (True, 100)])
def test_neither_the_prefilter_nor_the_index_of_a_log_loses_a_hit(hunt, hunted_lake, monkeypatch, hosts, count):
    texts = logs(seed=hosts, count=count)
    for number, text in enumerate(texts):
        Path(f"log{number}").write_bytes(text.encode())
        index.write_index(f"log{number}", Path(f"{number}.parquet"))
    with hunting(hunted_lake.warehouse, hunted_lake.settings, [], Options(hosts)) as search:
        index.narrow(search, {f"log{number}": f"{number}.parquet" for number in range(3)})
        assert sum(len(lines[0]) for lines in search.logs.paths.values()) < 2.9 * count
        search.prefilter()
        search.match()
        sifted = [hit[:6] for hit in search.hits()]
    for layout in (layouts.Layout, layouts.Json, layouts.Delimited):
        monkeypatch.setattr(layout, "suspects", lambda self, records: pa.repeat(True, len(records)))
    whole = hunt(*texts, hosts=hosts).only(*COLUMNS[:6])
    assert len(whole) > count
    assert sifted == whole


def test_ordinary_lines_are_not_parsed_even_on_a_listed_urls_host(hunted_lake, tmp_path):
    urls = ["http://ok.example/two%20words?c=1.5", "https://shared.example/x/good.js", listed.URL]
    lines = [f"1700000000.012 5 10.0.0.2 TCP_MISS/200 0 GET {url} - HIER_DIRECT/203.0.113.1 text/html" for url in urls]
    (tmp_path / "log").write_text("\n".join(lines))
    with hunting(hunted_lake.warehouse, hunted_lake.settings, ["log"], Options()) as search:
        assert search.prefilter() == 1
