"""The view `related`."""

from tests.lookup import incident as i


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
