"""Undoing what logs, mail filters and analysts do to a value. `hunt`, its prefilter and `lookup` all unwrap here.

Text may only look wrapped (feeds list URLs with `&amp;` in them), so callers search it as it was written too.
"""

import base64
import html
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

_MAX_LAYERS = 3
_RUN_LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"


class Wrapping(NamedTuple):
    pattern: str
    """A backslash in the text may have been doubled, by JSON around it."""
    plain: str | Callable[[re.Match[str]], str]
    sign: str | None = None
    """What the prefilter looks for, in RE2's syntax, if not the pattern. Empty if it has no need to."""


def _octal(found: re.Match[str]) -> str:
    """Any control character ends a value, but the one that starts a colour."""
    return "\x1b" if found[0] == "#033" else " "


def _entity(found: re.Match[str]) -> str:
    return re.sub(r"\s", " ", html.unescape(found[0]))


def _escaped_bytes(found: re.Match[str]) -> str:
    return bytes.fromhex(re.sub(r"\\+x", "", found[0])).decode(errors="surrogateescape")


def _hex_text(found: re.Match[str]) -> str:
    text = re.sub("[\0\t\r\n]", " ", bytes.fromhex(found[0]).decode(errors="surrogateescape"))
    return f" {text} " if text.isprintable() and re.search(r"\w[ .]", text) else found[0]


def _dns_name(found: re.Match[str]) -> str:
    return ".".join(filter(None, re.split(r"\(\d+\)|\[C[0-9A-F]{3}\]", found[0])))


def _mail_header(found: re.Match[str]) -> str:
    from email.policy import default

    return str(default.header_factory("subject", found[0]))


def _proofpoint_2(found: re.Match[str]) -> str:
    return unquote(found[1].replace("-", "%").replace("_", "/"), errors="surrogateescape")


def _proofpoint_3(found: re.Match[str]) -> str:
    """Each `*` stands for one of the characters kept after the URL, and `**A` for two of them, `**B` three, ..."""
    kept = found[2][:-1] if len(found[2]) % 4 == 1 else found[2]
    characters = iter(base64.urlsafe_b64decode(kept + "==").decode(errors="replace"))

    def restored(star: re.Match[str]) -> str:
        return "".join(next(characters, "*") for _ in range(_RUN_LENGTHS.index(star[1]) + 2 if star[1] else 1))

    return re.sub(r"\*(?:\*([\w-]))?", restored, re.sub(r"^(\w+):/+", r"\1://", found[1]), flags=re.ASCII)


_PROOFPOINT = r"(?:h(?:tt|xx)ps?://)?urldefense(?:\.proofpoint)?\.(?:com|us)/"
_WRAPPINGS = [
    # JSON's slash, and CEF's escapes
    Wrapping(r"\\{1,8}([/=|])", r"\1", sign=""),
    Wrapping(r'\\\\\\\\\w[^\s"]*', lambda found: found[0].replace("\\\\", "\\"), sign=""),
    # rsyslog, terminal colours, and the escapes of Apache and nginx
    Wrapping(r"#0[0-3][0-7]", _octal),
    Wrapping(r"\x1b\[[0-9;]*m", ""),
    Wrapping(r"(?:\\{1,2}x[0-9a-fA-F]{2})+", _escaped_bytes),
    # XML and HTML. Only with its semicolon: `&copy=1` is a query.
    Wrapping(r"&(?:[A-Za-z]{2,8}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});", _entity),
    # auditd writes an argument that holds a space in hexadecimal.
    Wrapping(r"\b(?:[2-7][0-9A-F]|0[09AD]){8}(?:[0-9A-F]{2})*\b", _hex_text),
    # Windows DNS: (3)www(7)example(0)
    Wrapping(r"(?:\(\d\d?\)[\w-]+(?:\[C[0-9A-F]{3}\])?){2,20}\(0\)", _dns_name, sign=r"\w\(0\)|-\(0\)|\]\(0\)"),
    Wrapping(r"(?:=\?[\w-]+\?[bBqQ]\?[^?\s]*\?=\s?){1,50}", _mail_header, sign=r"\?[bBqQ]\?"),
    # Defanging, wherever it stands. kinds.refang knows the usual forms, in a value's scheme and host.
    Wrapping("[\u00ad\u200b-\u200d\u2060\ufeff]", "", sign=""),
    Wrapping(r"(?i:\b(?:h(?:x|xt|tx|xxx|__|--)p|meow)(s?\[?:))", r"http\1"),
    Wrapping(r"(?i:\bh(?:tt|xx)p[\[(]s[\])])", "https"),
    Wrapping(r"(?i:\b(h(?:tt|xx)ps?)(?: :// ?|: // ?|:// |:\[//\]|\[:/\]/|\(:\)//|\(://\)|:\\\\|__))", r"\1://"),
    Wrapping(r"(?i: ?[\[({<] ?(?:\.|dot) ?[\])}>] ?|\b(?:\\{1,4}\.|\[\.|\.\]| dot )\b)", "."),
    Wrapping(r"(?i: ?[\[({]at[\])}] ?)", "@"),
    # Proofpoint's URL Defense. Its first version, like Safe Links, is only percent-encoding.
    Wrapping(_PROOFPOINT + r"v2/url\?u=([^&\s\"'<>]+)(?:&[\w=.-]*)*", _proofpoint_2, sign="urldefense"),
    Wrapping(_PROOFPOINT + r"v3/__([^\s\"<>]{1,4000}?)__;([\w-]*)(?:![\w!-]*\$?)?", _proofpoint_3, sign="urldefense"),
]
_COMPILED = [(re.compile(wrapping.pattern, re.ASCII), wrapping.plain) for wrapping in _WRAPPINGS]

HIDDEN_WORDS = "|".join(filter(None, (each.pattern if each.sign is None else each.sign for each in _WRAPPINGS)))
"""Finds any ASCII text in which unwrapping may bring out a word that it does not show."""


def unwrap(text: str) -> str:
    for _ in range(_MAX_LAYERS):
        before = text
        for pattern, plain in _COMPILED:
            text = pattern.sub(plain, text)
        if text == before:
            break
    return text


def spellings(text: str) -> list[str]:
    """The text as it is written, then unwrapped if that differs."""
    return [text] if (plain := unwrap(text)) == text else [text, plain]
