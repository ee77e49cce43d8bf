import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ioclake.observables.canonical import canonical_host, canonical_url


@pytest.mark.parametrize(
    ("url", "host", "canonical"),
    [
        ("HTTPS://Evil.example:443/a/../b#x", "evil.example", "evil.example/b"),
        ("http://evil.example:80", "evil.example", "evil.example/"),
        ("http://evil.example:443/", "evil.example", "evil.example:443/"),
        ("https://evil.example:08443/A", "evil.example", "evil.example:8443/A"),
        ("evil.example:443/a?", "evil.example", "evil.example/a?"),
        ("\N{NO-BREAK SPACE} http://evil.example./a//b/./ ", "evil.example", "evil.example/a/b/"),
        ("http://bank.example@evil.example/", "evil.example", "evil.example/"),
        ("http://evil.example\\@bank.example/", "evil.example", "evil.example/@bank.example/"),
        ("http://evil.example/%2561%20b?q=%c3%a9", "evil.example", "evil.example/a%20b?q=%C3%A9"),
        ("http://BÜCHER.example/é", "xn--bcher-kva.example", "xn--bcher-kva.example/%C3%A9"),
        ("http://ｅvil。example/", "evil.example", "evil.example/"),
        ("http://0xc0.0.01001/", "192.0.2.1", "192.0.2.1/"),
        ("http://3221225985/", "192.0.2.1", "192.0.2.1/"),
        ("http://192.0.2.256/", "192.0.2.256", "192.0.2.256/"),
        ("http://[2001:DB8:0::1]:8080/", "2001:db8::1", "[2001:db8::1]:8080/"),
        ("ftp://evil.example:21/a", "evil.example", "ftp://evil.example/a"),
        ("http://evil.example/\ud800", "evil.example", "evil.example/%ED%A0%80"),
        ("\\\\server\\share\\a.exe", None, "\\\\server\\share\\a.exe"),
        ("C:\\Users\\a.exe", None, "C:\\Users\\a.exe"),
        ("mailto:a@evil.example", None, "mailto:a@evil.example"),
        ("http:///", None, "http:///"),
    ],
)
def test_canonical_form(url, host, canonical):
    assert canonical_url(url) == (host, canonical)


def test_published_pairs_share_a_form(shared):
    vectors = json.loads((shared / "url_vectors.json").read_text())
    for pair in vectors["canonicalization"]:
        written = pair["input"]
        if "input_hex" in pair:
            written = bytes.fromhex(pair["input_hex"]).decode(errors="surrogateescape")
        assert (canonical_url(written) == canonical_url(pair["output"])) == (":1234" not in written), pair
    for pair in vectors["ip_hosts"]["pairs"]:
        assert canonical_host(pair["input"]) == pair["output"]


@given(
    st.sampled_from(["http", "https"]),
    st.text("ax0.-_", min_size=1, max_size=8).map("a.{}".format) | st.sampled_from(["1.2.3.4", "1.2.3.04", "1.2.3"]),
    st.sampled_from(["", ":80", ":443", ":8080", ":080", ":0"]),
    st.text("aB/.?%2#\\ ", max_size=10),
)
def test_the_short_cut_agrees_with_the_full_rules(scheme, host, port, rest):
    assert canonical_url(f"{scheme}://{host}{port}/{rest}") == canonical_url(f"{scheme.upper()}://{host}{port}/{rest}")


@given(st.text("aé/.?%25F#\\ ", max_size=12))
def test_the_canonical_form_is_its_own(rest):
    host, canonical = canonical_url(f"http://evil.example/{rest}")
    assert canonical_url(canonical) == (host, canonical)
