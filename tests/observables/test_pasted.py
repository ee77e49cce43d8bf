import base64

import pytest

from ioclake.observables.pasted import pasted, typed

URL, CANONICAL = "https://a.example/b.php?c=1&d=2", "a.example/b.php?c=1&d=2"
HEADERS = "Content-Type: text/plain; charset=iso-8859-1\r\nContent-Transfer-Encoding: {}\r\n\r\n"


@pytest.mark.parametrize(
    "text",
    [
        "hxxps://a\\.example/b.php?c=1&d=2",
        "hxtps://a.example/b.php?c=1&d=2",
        "http[s]://a[dot]example/b.php?c=1&d=2",
        "https://a.example/b[.]php?c=1&d=2",
        "https://a.exa\u200bmple/b.php?c=1&amp;d=2",
        f"https://urldefense.com/v3/__{URL}__;!!Ab12!Ef34$",
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__a.example_b.php-3Fc-3D1-26d-3D2&d=Dw&e=",
    ],
)
def test_a_wrapped_value_is_one_value_typed_or_pasted(text):
    assert typed(text)[0].url == CANONICAL
    assert [mention[0].url for mention in pasted(f"See {text} today.")] == [CANONICAL]


@pytest.mark.parametrize(
    "text",
    [
        HEADERS.format("quoted-printable") + "Gr=FC=DFe, see https://a.exa=\r\nmple/b.php?c=3D1&d=3D2 today.\r\n",
        HEADERS.format("BASE64") + base64.encodebytes(f"Grüße, {'see ' * 9}{URL}".encode("latin-1")).decode(),
        "hxxps :// a [.] example/b.php?c=1&d=2",
    ],
)
def test_pasted_text_is_unwrapped_across_words_and_lines(text):
    assert [mention[0].url for mention in pasted(text)] == [CANONICAL]


def test_a_value_that_only_looks_wrapped_is_also_sought_as_written():
    for mention in (typed("http://a.example/?b&amp;c"), *pasted("See http://a.example/?b&amp;c")):
        assert {"a.example/?b&c", "a.example/?b&amp;c"} <= {reading.url for reading in mention}
    assert [mention[0].hash for mention in (typed("33" * 32), *pasted("33" * 32))] == ["33" * 32] * 2


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        (r"See C:\Users\j.doe\test.zip and D:\run.exe", []),
        (r'"C:\\My Files\\test.zip"', []),
        (r"C:\\Temp\\a.exe\nbad.example", ["bad.example"]),
        (r"C:\a.exe\nhttp://bad.example/", ["bad.example"]),
    ],
)
def test_a_windows_path_holds_no_escapes(text, hosts):
    assert list({mention[0].host for mention in pasted(text)}) == hosts


def test_a_defanged_value_is_asked_about_as_it_was_written():
    assert [mention[0].observed for mention in pasted("a[.]example and hxxp://b[.]example/c")] == [
        "a[.]example",
        "hxxp://b[.]example/c",
    ]
