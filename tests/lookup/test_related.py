"""The view `related`, and the grades `related` and `subdomain`."""

import pytest

from ioclake.lookup import look_up
from ioclake.observables.pasted import typed
from tests.lookup import incident as i

CASES = [
    (i.PAYLOAD, [(i.PAYLOAD, "related")]),
    (i.PAYLOAD_MD5.upper(), [(i.PAYLOAD_MD5, "related")]),
    (i.SERVED, [(i.SERVED, "related")]),
    (i.HARMLESS, []),
    (i.CLEARED, []),
    (i.ITS_SHA256, [(i.LISTED_MD5, "alias")]),
    (i.LOADER_MD5, [(i.LOADER, "alias")]),
    ("c2[.]example", [(i.C2, "related")]),
    ("http://c2.example/gate", [(i.C2, "related")]),
    ("a.c2.example", []),
    (i.C2_ADDRESS, [(i.C2_ADDRESS, "related")]),
    (i.CONTACTED, []),
    ("https://asked.example/b", [(i.ASKED_URL, "related")]),
    ("drop.example", [(i.URL, "host"), ("drop.example", "related")]),
    (i.URL, [(i.URL, "exact")]),
    ("bad.example", [("bad.example", "exact")]),
    ("http://bad.example/x", [("bad.example", "host")]),
    ("x.y.Bad.example", [("bad.example", "subdomain")]),
    ("https://x.bad.example/a", [("bad.example", "subdomain")]),
    ("a.bad.example", [("http://a.bad.example/x", "host"), ("bad.example", "subdomain")]),
    ("http://a.bad.example/x", [("http://a.bad.example/x", "exact")]),
    ("notbad.example", []),
    ("bad.example.org", []),
    ("a.b.wild.example", [("*.wild.example", "subdomain")]),
    ("*.wild.example", [("*.wild.example", "exact")]),
    ("wild.example", []),
    ("www.müll.example", [("müll.example", "subdomain")]),
    ("www.xn--mll-hoa.example", [("müll.example", "subdomain")]),
    *((name, []) for name in ("a.cdn.example", "a.blogs.example")),
    *((name, []) for name in ("you.github.io", "a.co.uk", "a.any.ck", "a.公司.cn", "bucket.s3.amazonaws.com")),
    ("github.io", [("github.io", "exact")]),
    ("a.mine.github.io", [("mine.github.io", "subdomain")]),
    ("a.www.ck", [("www.ck", "subdomain")]),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_the_macro_and_the_command_find_the_same(incident_views, text, expected):
    assert incident_views.execute("SELECT value, match FROM lookup(?)", [text]).fetchall() == expected
    answers = look_up(incident_views, [typed(text)])
    assert [(row[2], row[answers.columns.index("match")]) for row in answers.rows] == expected


def test_related_holds_what_is_flagged_and_unlisted_with_what_led_to_it(incident_views):
    query = "SELECT value, kind, verdict, evidence, [(led.source, led.relation) FOR led IN led_by] FROM related"
    dropped = ("malicious", "dropped", [(i.LOADER, "dropped")])
    assert sorted(incident_views.execute(query).fetchall()) == sorted(
        [
            (i.PAYLOAD, "sha256", *dropped),
            (i.PAYLOAD_SHA1, "sha1", *dropped),
            (i.PAYLOAD_MD5, "md5", *dropped),
            (i.SERVED, "sha256", "suspicious", "served", [(i.URL, "served")]),
            (i.C2, "domain", "malicious", "report", [(file, "contacted") for file in (i.LOADER, *i.SAMPLES)]),
            (i.C2_ADDRESS, "ipv4", "suspicious", "report", [(i.C2, "resolves_to")]),
            ("drop.example", "domain", "malicious", "report", [(i.URL, "hosted_on")]),
            (i.ASKED_URL, "url", "malicious", "report", []),
        ]
    )


def test_each_related_value_is_found_as_itself_and_is_no_indicator(incident_views):
    found = incident_views.execute(
        "SELECT hit.value, hit.verdict, active, first_seen FROM related, lookup(related.value) AS hit "
        "WHERE match = 'related' ORDER BY ALL"
    ).fetchall()
    assert found == incident_views.execute("SELECT value, verdict, false, NULL FROM related ORDER BY ALL").fetchall()
    assert incident_views.execute("FROM indicators JOIN related USING (value)").fetchall() == []
