import pytest

from ioclake.text import decode

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("text", ["*.my.test\n", "http://shop.example/prix-5€.html\n", "bücher.example\r\n"])
def test_text_is_read_in_each_encoding_that_the_docs_promise(text):
    for encoding in [*UNICODE, "cp1252"]:
        assert decode(text.encode(encoding))[0] == text, encoding


def test_valid_utf8_is_utf8_however_short_or_late():
    for text in ["", "k€y", "a.bc", "plain.example\n" * 30_000 + "bücher.example\n"]:
        assert decode(text.encode())[0] == text
