"""Text coming in as people save it, and going out so that it stays text."""

import codecs

from ioclake.errors import UsageError

# Unlimited, the detector reads Excel's `bücher` as `b³cher`.
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1252"


def detect_encoding(sample: bytes) -> str:
    """The codec of a file that a person saved. The sample must not end inside a character."""
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS.split(), max_bytes=len(sample) + 1)
    name = codecs.lookup(found["encoding"] or "utf-8").name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """A person's file as text, with stray bytes replaced, and the encoding that it was read in."""
    encoding = encoding or detect_encoding(data)
    return data.decode(encoding, errors="replace").removeprefix("\ufeff"), encoding


def checked_encoding(name: str) -> str:
    try:
        b"a".decode(name, errors="replace")
    except (LookupError, UnicodeError):
        raise UsageError(f"There is no encoding {name!r}. Try utf-8, utf-16 or cp1252.") from None
    return codecs.lookup(name).name


def printable(text: str) -> str:
    """Text for a terminal: control, direction and other unseen characters are spelled out, as in `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def valid_text(text: str) -> str:
    """Text with any bytes that were not UTF-8 spelled out, which DuckDB would refuse."""
    if text.isascii():
        return text
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace").decode()


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
