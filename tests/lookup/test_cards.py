"""What a person reads: cards, ranges, dossiers and Markdown."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from ioclake.lookup.rendering import markdown
from tests.lake import ago
from tests.lookup import incident as i


@pytest.fixture(scope="module")
def lookup(incident_lake):
    def run(*arguments):
        done = incident_lake.call("lookup", *arguments)
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_a_card_leads_with_the_values_own_report_and_sums_up_its_neighbours(lookup):
    assert lookup(i.C2).stdout.splitlines() == [
        "domain c2.example",
        "  match    related: not an indicator, but the service calls it malicious",
        "  state    not active: no feed lists it",
        "  export   withheld (not_listed): `ioclake export --related` may add it",
        "  verdict  malicious",
        "  family   Stealer",
        f"  report   C2; registered 2026-01-02 with Cheap Names; fetched {ago(0)}",
        "  relation c2.example resolves_to 203.0.113.5 (suspicious)",
        f"  relation 13 files (13 malicious; 1 Loader) contacted it: {i.LOADER} and 12 more",
    ]


def test_many_urls_on_a_host_take_a_few_lines_and_csv_has_them_all(lookup):
    lines = lookup("crowd.example").stdout.splitlines()
    assert (lines[0], len(lines)) == ("domain crowd.example", 9)
    assert "12 listed URLs on this host, 12 active, 12 exported" in lines[4]
    assert "and 9 more" in lines[-1]
    assert len(lookup("crowd.example", "--format", "csv").stdout.splitlines()) == 13


def test_a_card_repeats_what_was_asked_only_if_it_is_more_than_defanged(lookup):
    assert "asked" not in lookup("hxxp://drop[.]example/a[.]exe", "c2[.]example").stdout
    assert "  asked    hxxps://DROP[.]example/a[.]exe\n" in lookup("https://DROP.example/a.exe").stdout


def test_a_card_has_what_the_feed_says(lookup):
    assert {"  named by url", "  feed     phishing; confidence 0; TLP:AMBER"} < set(
        lookup(i.CROWD[0]).stdout.split("\n")
    )


def test_a_card_says_why_a_value_is_not_active(lookup):
    done = lookup("revoked.example", "early.example", "ours.example", "http://expired.example/a", i.PAYLOAD)
    assert re.findall("state +not active(.*)", done.stdout) == [
        ": revoked by the feed",
        ": not yet valid (the feed gives a start in the future)",
        ", suppressed: our own site",
        f": expired on {ago(170)}",
        ": no feed lists it",
    ]


def test_a_card_says_whether_a_value_is_exported_and_what_else_blocks_it(lookup):
    values = ["bad.example", "microsoft.com", "ours.example", "http://expired.example/a", i.PAYLOAD]
    text = lookup(*values, "https://revoked.example/kit").stdout
    assert re.findall(r"export +(\S+(?: \(\w+\))?)", text)[:4] == [
        *("exported", "withheld (protected)", "withheld (suppressed)", "withheld (expired)")
    ]
    assert "  urls     1 listed URL on this host, 1 active, 1 exported\n           hxxps://ours[.]example/kit" in text
    assert "  host     revoked.example (not active: revoked" in text
    rows = json.loads(lookup(*values, "--format", "json").stdout)
    assert [row["withheld"] for row in rows] == [None, "protected", "suppressed", "expired", "not_listed"]


def test_cards_and_dossiers_show_what_our_logs_saw(lookup):
    text = lookup(i.URL, "drop.example", "crowd.example").stdout
    seen = (
        "3 sightings in our logs; 2026-01-02T08:00:00+00:00 to 2026-01-03T08:00:00+00:00; 2 clients: 10.0.0.2, 10.0.0.3"
    )
    assert f"  seen     {seen}\n" in text
    assert "1 exported; 1 seen in our logs" in text
    assert "  seen     1 possible visit in our logs" in text
    dossier = lookup(i.LOADER_MD5, "--depth", "1").stdout
    assert "(malicious; seen in our logs) served" in dossier
    assert f"served it\n    hxxp://drop[.]example/a[.]exe ({seen}; malicious; active" in dossier


def test_a_host_that_was_merely_contacted_is_not_found_but_its_links_are_shown(lookup):
    done = lookup(i.CONTACTED)
    assert done.stderr.startswith("Not found: time.example\n")
    assert f"{i.LOADER} (malicious; Loader) contacted time.example" in done.stdout
    assert lookup(i.CONTACTED, "--format", "json").stdout == "[]\n"


def test_not_found_names_the_days_between_an_old_import_and_the_rest(lookup):
    notes = lookup("unknown.example").stderr
    assert f"Missing from the url feed, 198 days: {ago(199)} to {ago(3)}, {ago(1)}." in notes
    assert f"Missing from the hash feed, 200 days: {ago(200)} to {ago(1)}." in notes


def test_invalid_arguments_are_named_and_the_others_answered(incident_lake):
    done = incident_lake.call("lookup", "junk", i.URL, "203.0.113.*", "--format", "json")
    assert [hit["value"] for hit in json.loads(done.stdout)] == [i.URL]
    assert done.returncode == 2
    assert "'junk' is not a file hash" in done.stderr
    assert "Write a range as 203.0.113.0/24" in done.stderr


def test_a_range_lists_its_indicators_by_address(lookup):
    expected = {
        "203.0.113.0/24": ["203.0.113.9", "http://203.0.113.200:8080/x"],
        "203[.]0[.]113[.]77/25": ["203.0.113.9"],
        "200.0.0.0/5": ["203.0.113.9", "http://203.0.113.200:8080/x", "203.0.114.9"],
        "2001:db8::/32": ["2001:db8::7"],
        "2000::/3": ["2001:db8::7", "2001:db9::7"],
        "203.0.11.0/24": [],
    }
    hits = json.loads(lookup(*expected, "192.0.2.1/8", "--format", "json").stdout)
    assert [(hit["query"], hit["value"], hit["match"]) for hit in hits] == [
        *((text, value, "range") for text, values in expected.items() for value in values),
        ("192.0.2.1/8", "http://192.0.2.1/8", "exact"),
    ]


def test_a_range_names_its_related_addresses_even_if_none_is_listed(lookup):
    assert "flagged by the service: 203.0.113.5\n" in lookup("203.0.113.0/24").stdout
    assert "the service flags the unlisted 203.0.113.5." in lookup("203.0.113.4/30", "--format", "csv").stderr


def test_a_dossier_has_the_report_and_two_rings_of_neighbours(lookup):
    text = lookup(i.LOADER_MD5, "--full").stdout
    for part in (
        f"  Hashes\n    sha256: {i.LOADER}\n    md5: {i.LOADER_MD5}\n",
        "  Detections\n    2 of 3 engines\n    A: Trojan.Gen\n    C: <b>Bad</b>\n",
        "  Techniques\n    T1055 Process Injection\n",
        f"  Dropped files\n    {i.PAYLOAD}; malicious; p.dll\n",
        "c2.example (malicious; Stealer; not listed; C2; registered 2026-01-02 with Cheap Names)",
        "  Depth 2: c2.example resolves_to 1 host (1 suspicious)\n",
        "203.0.113.5 (suspicious; not listed; AS64500 Bulletproof Ltd)",
        "  Depth 2: 12 files (12 malicious) contacted c2.example\n",
        "    and 7 more\n",
        "  Not followed\n    1 neighbour: benign",
    ):
        assert part in text
    assert sum(sample in text for sample in i.SAMPLES) == 5
    nearer = lookup(i.LOADER_MD5, "--depth", "1").stdout
    assert "c2.example (malicious" in nearer
    assert i.C2_ADDRESS not in nearer


def test_a_dossier_of_a_host_or_a_dropped_file_has_what_is_known_of_it(lookup):
    text = lookup(i.C2, i.C2_ADDRESS, i.PAYLOAD_MD5, "--depth", "1").stdout
    assert "  Registration\n    registrar: Cheap Names\n" in text
    assert "  Network owner\n    asn: 64500\n    asn name: Bulletproof Ltd\n" in text
    assert f"  Names\n    file name: p.dll\n\n  Hashes\n    sha256: {i.PAYLOAD}\n" in text


def test_json_carries_the_dossier(lookup):
    (hit,) = json.loads(lookup(i.C2, "--full", "--format", "json").stdout)
    assert hit["dossier"]["Registration"][0] == "registrar: Cheap Names"


def _rendered(text):
    """The kinds of Markdown token, and the text that a reader sees."""
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    tokens = [inner for block in blocks for inner in block.children or [block]]
    return {re.sub("_open|_close", "", token.type) for token in tokens}, "".join(token.content for token in tokens)


def test_markdown_holds_no_live_host_and_no_markup_but_its_own(lookup):
    kinds, shown = _rendered(lookup(i.LOADER, "--full", "--format", "markdown").stdout)
    assert kinds == {"heading", "bullet_list", "list_item", "paragraph", "strong", "text"}
    for part in ("[x](hxxp://e[.]example)|*", "<b>Bad</b>", "c2[.]example", "203[.]0[.]113[.]5", "p.dll"):
        assert part in shown
    assert not re.search(r"http:|\.example|\d\.\d+\.\d", shown)


@pytest.mark.parametrize(
    "text",
    [
        *("# a", "- a", "+ a", "1. a", "1) a", "1.", "> a", "---", "```", "~~a~~", "*a* _b_ __c__ a_b_", "`a`", "a\\"),
        *("![a](b)", "[.](b)", "[.][.]", "[.]: b", "[a]: b", "<img src=a>", "&lt; &#35;", "a|b", "\\[.](b)"),
    ],
)
def test_markdown_shows_feed_text_as_it_is(text):
    assert _rendered(f"- {markdown(text)}") == ({"bullet_list", "list_item", "paragraph", "text"}, text)


def test_markdown_leaves_plain_text_plain():
    assert markdown("a (listed 2026-01-02), 1. b") == "a (listed 2026-01-02), 1. b"


def test_markdown_defangs_what_a_tracker_would_link():
    text = "a.zip me@mail.com @all www.a.corp 10.0.0.1:80 T1055.001 a.exe\nb"
    assert markdown(text) == "a[.]zip me[@]mail[.]com [@]all www[.]a[.]corp 10[.]0[.]0[.]1:80 T1055.001 a.exe\\\\nb"
