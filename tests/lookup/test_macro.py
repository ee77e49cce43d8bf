import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from ioclake.lookup.asking import read_questions
from ioclake.lookup.search import search
from ioclake.observables.extract import of_value
from ioclake.observables.kinds import defang, recognise
from tests.clock import python_path
from tests.hunt import listed
from tests.hunt.listed import SHA256, URL
from tests.lake import ago, indicator
from tests.lookup import incident
from tests.lookup.incident import as_the_command_finds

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


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_the_macro_and_the_command_find_the_same(views, text, expected):
    assert views.execute("SELECT value, match FROM lookup(?)", [text]).fetchall() == expected
    assert as_the_command_finds(views, text) == expected


@pytest.mark.parametrize("text", [None, "", "word", "%", "'; --", "[::::]", "%ff", "1:2:3:4:5:6:7:8:9", "0x", "\0"])
def test_what_is_no_value_finds_nothing(views, text):
    assert views.execute("FROM lookup(?)", [text]).fetchall() == []


def test_an_address_with_an_impossible_group_is_not_read_without_it(views):
    assert views.execute("FROM lookup('2001:db8::12345:7')").fetchall() == []


def test_lookup_returns_the_row_of_indicators(searched_lake, views):
    columns = views.sql("FROM indicators").columns
    new = columns.index("family")
    assert views.sql("FROM lookup('')").columns == [*columns[:new], "match", *columns[new:]]
    every = views.execute("FROM indicators ORDER BY value").fetchall()
    questions, _ = read_questions(row[1] for row in every)
    found = search(searched_lake.warehouse, searched_lake.settings, questions, as_rows=True)
    assert list(found.columns) == ["query", *columns[:new], "match", "relations", *columns[new:]]
    assert [(*row[1 : new + 1], *row[new + 3 :]) for row in found.rows] == every


def test_a_value_finds_itself_alone_however_its_host_is_written(lake):
    hosts = ["ｗｉｄｅ.example", "caf%C3%A9.example", "%61.example", "é@b.example", "c。example"]
    values = [*(f"http://{host}/a" for host in hosts), "müll.example", "ab" * 16, "ab" * 20, "ab" * 31 + "00"]
    lake.load(ago(1), [indicator(value) for value in values])
    lake.publish()
    found = lake.rows("SELECT i.value, hit.value, hit.match FROM indicators AS i, lookup(i.value) AS hit")
    assert sorted(found) == sorted((value, value, "exact") for value in values)
    assert lake.rows("SELECT value FROM lookup('wide.example/a')") == [(values[0],)]
    assert lake.rows("SELECT value, match FROM lookup('http://müll.example/x')") == [("müll.example", "host")]


def test_lookup_takes_a_column(views):
    query = "SELECT typed, match FROM (VALUES (?), (?), ('ok.example')) t (typed), lookup(t.typed) ORDER BY match"
    assert views.execute(query, [listed.MD5, URL]).fetchall() == [(listed.MD5, "alias"), (URL, "exact")]


@pytest.mark.parametrize(("lake_name", "cases"), [("searched_lake", CASES), ("incident_lake", incident.CASES)])
def test_lookup_works_from_the_catalog_in_duckdb_1_4(request, lake_name, cases):
    old = Path(sys.prefix, "duckdb-1.4")
    if not old.is_dir():
        pytest.skip("DuckDB 1.4 is not installed; `make` installs it")
    script = (
        "import duckdb, json, sys; assert duckdb.__version__.startswith('1.4');"
        "c = duckdb.connect(sys.argv[1], read_only=True);"
        "each = [c.execute('SELECT value, match FROM lookup(?)', [t]).fetchall() for t in sys.argv[2:]];"
        "query = 'SELECT value, match FROM (SELECT unnest(?) AS text) AS mine, lookup(mine.text)';"
        "assert sorted(c.execute(query, [sys.argv[2:]]).fetchall()) == sorted(sum(each, []));"
        "print(json.dumps(each))"
    )
    catalog = request.getfixturevalue(lake_name).home / "catalog.duckdb"
    command = [sys.executable, "-c", script, catalog, *(text for text, _ in cases)]
    output = subprocess.check_output(command, env=os.environ | python_path(old))
    assert json.loads(output) == json.loads(json.dumps([expected for _, expected in cases]))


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


@settings(max_examples=10, phases=[Phase.generate])  # a batch a query; the failing text is named, so no shrinking
@given(
    st.lists(
        URLS | URLS.map(lambda url: defang("url", url)) | NAMES.filter(lambda n: ".." not in n) | IPV6,
        min_size=40,
        max_size=40,
    )
)
def test_sql_and_python_agree_on_the_canonical_form(views, texts):
    query = "SELECT typed, hash, host, url, is_host FROM (SELECT unnest(?) AS typed) t, _canonicalize(t.typed)"
    for text, *spelled in views.execute(query, [texts]).fetchall():
        assert tuple(spelled) == of_value(text, recognise(text))[1:], text
