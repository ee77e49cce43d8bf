import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from ioclake.lookup import search
from ioclake.lookup.asking import read_questions
from ioclake.lookup.matching import match
from ioclake.observables.extract import of_value
from ioclake.observables.kinds import defang, recognise
from tests.clock import python_path
from tests.hunt import listed
from tests.hunt.listed import SHA256, URL
from tests.lake import ago, indicator
from tests.lookup import incident

CASES = [
    (SHA256.upper(), [(SHA256, "exact")]),
    (listed.MD5, [(SHA256, "alias")]),
    (" hxxps://Evil[.]example:443/a/../%67ate.php?id=7#x\n", [(URL, "exact")]),
    (listed.CROWD[3], [(listed.CROWD[3], "exact")]),
    ("evil.example/gate.php", [(URL, "path")]),
    ("http://evil.example:81/gate.php?id=7", []),
    ("https://shared.example/u/good.exe", []),
    ("shared.example", []),
    ("old.example", [(listed.EXPIRED, "host")]),
    ("front.example", [(listed.PAGE, "exact")]),
    ("Bad[.]Example.", [("bad.example", "exact")]),
    ("http://bad.example/any", [("bad.example", "host")]),
    ("192[.]0[.]2[.]7", [("192.0.2.7", "exact")]),
    ("2001:DB8:0:0:0:0:0:07", [("2001:db8::7", "exact")]),
    ("http://0xc6336409/bin.sh", [(listed.BY_ADDRESS, "exact")]),
    ("http://xn--bcher-kva.example/%c3%a9", [(listed.INTERNATIONAL, "exact")]),
    ("https://bücher.example/%C3%A9#top", [(listed.INTERNATIONAL, "exact")]),
    ("Bücher.example/é?q", [(listed.INTERNATIONAL, "path")]),
    ("bücher.example", [(listed.INTERNATIONAL, "host")]),
    *((value, [(value, "exact")]) for value in (listed.INTERNATIONAL, listed.HOSTILE, listed.UNC, listed.SPACED)),
]


NO_VALUES = [None, "", "word", "%", "'; --", "[::::]", "%ff", "1:2:3:4:5:6:7:8:9", "0x", "\0", "2001:db8::12345:7"]
EACH = "SELECT typed, value, match FROM (SELECT unnest(?) AS typed) AS mine, lookup(mine.typed)"


def rows_of(cases):
    return sorted((text, *hit) for text, hits in cases for hit in hits)


@pytest.mark.parametrize(("fixture", "cases"), [("views", CASES), ("incident_views", incident.CASES)])
def test_the_macro_and_the_command_find_the_same(request, fixture, cases):
    views, texts = request.getfixturevalue(fixture), [text for text, _ in cases]
    assert sorted(views.execute(EACH, [texts + NO_VALUES]).fetchall()) == rows_of(cases)
    results = match(views, [read_questions([text])[0][0] for text in texts])
    assert [
        (text, [(hit["value"], hit["match"]) for hit in result.hits])
        for text, result in zip(texts, results, strict=True)
    ] == cases


def test_the_macro_gives_the_best_first(incident_views):
    found = incident_views.execute("SELECT match FROM lookup(?)", ["a.bad.example"]).fetchall()
    assert found == [("host",), ("subdomain",)]


def test_lookup_returns_the_row_of_indicators_in_batches_of_any_size(hunted_lake, views, monkeypatch):
    monkeypatch.setattr(search, "VALUES_A_BATCH", 20)
    columns = views.sql("FROM indicators").columns
    new = columns.index("family")
    assert views.sql("FROM lookup('')").columns == [*columns[:new], "match", *columns[new:]]
    every = views.execute("FROM indicators ORDER BY value").fetchall()
    questions, _ = read_questions(["first.example", *(row[1] for row in every), "last.example"])
    with search.searching(hunted_lake.warehouse, hunted_lake.settings, questions) as found:
        assert list(found.columns) == ["query", *columns[:new], "match", "relations", *columns[new:], "withheld"]
        assert [(*row[1 : new + 1], *row[new + 3 : -1]) for row in found.rows()] == every
    assert found.notes[:2] == ["Not found: first.example", "Not found: last.example"]
    assert len(found.notes) == 3


def test_a_value_finds_itself_alone_however_its_host_is_written(lake):
    hosts = ["ｗｉｄｅ.example", "caf%C3%A9.example", "%61.example", "é@b.example", "c。example"]
    values = [*(f"http://{host}/a" for host in hosts), "müll.example", "ab" * 16, "ab" * 20, "ab" * 31 + "00"]
    lake.load(ago(1), [indicator(value) for value in values])
    lake.publish_views()
    found = lake.rows("SELECT i.value, hit.value, hit.match FROM indicators AS i, lookup(i.value) AS hit")
    assert sorted(found) == sorted((value, value, "exact") for value in values)
    assert lake.rows("SELECT value FROM lookup('wide.example/a')") == [(values[0],)]
    assert lake.rows("SELECT value, match FROM lookup('http://müll.example/x')") == [("müll.example", "host")]


@pytest.mark.parametrize(("fixture", "cases"), [("hunted_lake", CASES), ("incident_lake", incident.CASES)])
def test_lookup_works_from_the_catalog_in_duckdb_1_4(request, fixture, cases):
    old = Path(sys.prefix, "duckdb-1.4")
    if not old.is_dir():
        pytest.skip("DuckDB 1.4 is not installed; `make` installs it")
    script = (
        "import duckdb, json, sys; assert duckdb.__version__.startswith('1.4');"
        "c = duckdb.connect(sys.argv[1], read_only=True);"
        "assert c.execute('FROM lookup(?)', sys.argv[2:3]).fetchall();"
        f"print(json.dumps(c.execute({EACH!r}, [sys.argv[2:]]).fetchall()))"
    )
    catalog = request.getfixturevalue(fixture).home / "catalog.duckdb"
    command = [sys.executable, "-c", script, catalog, *(text for text, _ in cases)]
    output = subprocess.check_output(command, env=os.environ | python_path(old))
    assert sorted(map(tuple, json.loads(output))) == rows_of(cases)


def joined(*pieces, most):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


NAMES = joined("a", "B", ".", "-", "%41", "%2e", "%23", most=4).map("x{}.Example".format)
NUMBERS = st.lists(
    st.sampled_from(["0", "7", "010", "09", "0x1F", "255", "256", "70000", "3221225985"]), min_size=1, max_size=5
)
IPV6 = st.lists(st.sampled_from(["0", "0", "00A", "db8"]), min_size=8, max_size=8).map(":".join)
URLS = st.tuples(
    st.sampled_from(["http://", "HTTPS://", "ftp://", "http:///", "https://u:p@", "tcp://"]),
    NAMES
    | NUMBERS.map(".".join)
    | (IPV6 | st.ip_addresses(v=6).map(str).filter(lambda a: "ffff:" not in a)).map("[{}]".format),
    st.sampled_from(["", ":", ":80", ":0443", ":21", ":0", ":8080"]),
    joined("/", "/", ".", "..", "a", "B", "?", "#", "%", "25", "2f", "%ff", "é", " ", "\\", "'", most=9).map(
        "/{}".format
    ),
).map("".join)


@settings(max_examples=4, phases=[Phase.generate])  # a batch a query; the failing text is named, so no shrinking
@given(
    st.lists(
        URLS | URLS.map(lambda url: defang("url", url)) | NAMES.filter(lambda n: ".." not in n) | IPV6,
        min_size=100,
        max_size=100,
    )
)
def test_sql_and_python_agree_on_the_canonical_form(views, texts):
    query = "SELECT typed, hash, host, url, is_host FROM (SELECT unnest(?) AS typed) t, _canonicalize(t.typed)"
    for text, *spelled in views.execute(query, [texts]).fetchall():
        assert tuple(spelled) == of_value(text, recognise(text))[1:], text
