import pytest
from hypothesis import given
from hypothesis import strategies as st

from ioclake.observables.kinds import InvalidValue, address_range, defang, normalise, recognise, refang, wildcard_domain


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        (" " + "AB" * 16, "md5", "ab" * 16),
        ("ab" * 20, "sha1", "ab" * 20),
        ("ab" * 32, "sha256", "ab" * 32),
        ("ab" * 64, "sha512", "ab" * 64),
        ("Evil[.]Example.", "domain", "evil.example"),
        ("evil(dot)example", "domain", "evil.example"),
        ("192[.]0[.]2[.]1/32", "ipv4", "192.0.2.1"),
        ("[2001:DB8:0:0::1]", "ipv6", "2001:db8::1"),
        ("hXXps[://]Evil[.]example/a[.]exe", "url", "https://Evil.example/a.exe"),
        ("fxp[:]//evil.example/", "url", "ftp://evil.example/"),
        ("http://evil.example/a[.]b?hxxp://c", "url", "http://evil.example/a[.]b?hxxp://c"),
        ("evil.example:8080", "url", "evil.example:8080"),
        ("3221225985/a", "url", "3221225985/a"),
        ("\\\\server\\a", "url", "\\\\server\\a"),
    ],
)
def test_recognise(text, kind, value):
    assert recognise(text)[:2] == (kind, value)


@pytest.mark.parametrize(
    "text", ["", "word", "ab" * 17, "1.2.3", "192.0.2.256", "two words.example", "http://a.b/\x1b"]
)
def test_what_is_no_value(text):
    with pytest.raises(InvalidValue):
        recognise(text)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("md5", "ab" * 20),
        ("ipv4", "192.0.2.0/33"),
        ("ipv4", "192.0.2.01"),
        ("ipv6", "fe80::1%\x1b[2J"),
        ("domain", "evil.example/a"),
        ("url", " "),
    ],
)
def test_a_value_that_is_not_of_its_kind(kind, text):
    with pytest.raises(InvalidValue):
        normalise(kind, text)


@pytest.mark.parametrize(
    ("text", "network"),
    [
        ("203[.]0[.]113[.]9/24", "203.0.113.0/24"),
        ("203.0.113.0/255.255.255.0", "203.0.113.0/24"),
        ("2001:DB8::/32", "2001:db8::/32"),
        ("203.0.113.*", "None"),
        ("203.0.113.1-203.0.113.9", "None"),
        ("*.example.com/", "None"),
    ],
)
def test_a_range_is_never_taken_for_one_value(text, network):
    assert str(address_range(text)) == network
    with pytest.raises(InvalidValue, match="range"):
        recognise(text)


def test_what_only_looks_like_a_range_is_a_value():
    texts = ["203.0.113.9/32", "203.0.113.9/33", "http://203.0.113.0/24"]
    assert [(address_range(text), recognise(text).kind) for text in texts] == [(None, "ipv4"), *[(None, "url")] * 2]


def test_a_wildcard_names_its_domain():
    texts = ["*[.]Bücher.example.", "example.com", "*.*.example", "*.example.com/a"]
    assert list(map(wildcard_domain, texts)) == ["xn--bcher-kva.example", None, None, None]


def test_an_address_given_as_a_domain_is_an_address():
    assert normalise("domain", "192.0.2.1")[:3] == ("ipv4", "192.0.2.1", "192.0.2.1")


def test_only_a_changed_value_is_repaired():
    assert normalise("url", "hxxp://evil.example/").repaired
    assert not normalise("url", "http://Evil.example/(a)").repaired


@given(st.lists(st.sampled_from(["a", ".", "/", "?u=", "http://", "https://", "(", "]"])).map("".join))
def test_a_url_copied_from_a_table_is_the_same_url(rest):
    url = f"https://evil.example/{rest}"
    assert refang(defang("url", url)) == url


@given(st.text())
def test_any_text_is_a_value_or_a_sentence(text):
    try:
        value = recognise(text)
    except InvalidValue as error:
        assert "is not a file hash" in str(error) or "range" in str(error)
    else:
        assert value.key
