"""Finding hashes, URLs, domains and addresses in text that was not written for us.

hunt/prefilter.py passes over lines in which none of this can find a listed value. Teach it any new spelling too,
or make that a wrapping in unwrap.py, which it knows by itself.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import unquote

from ioclake.observables.canonical import canonical_host, canonical_ipv6, canonical_url, unescape
from ioclake.observables.kinds import HASH_LENGTHS, Value, refang
from ioclake.text import valid_text


class Observable(NamedTuple):
    """Something that may be listed, in the forms that the macro _matches compares."""

    observed: str
    hash: str | None = None
    host: str | None = None
    url: str | None = None
    """For a host, its front page, if the text can mean that."""
    is_host: bool = False

    def as_row(self) -> dict[str, Any]:
        url = self.url and valid_text(self.url)
        written = None if self.host else url
        return self._asdict() | {"observed": valid_text(self.observed), "url": url, "written": written}


Mention = list[Observable]
"""The readings of one stretch of text, the likeliest first: nothing says where a URL in a sentence ends."""

_DOT = r"(?:[.。．｡]|[\[({](?:\.|dot)[\])}])"
_COLON = r"(?::|\[:\])"
_SCHEME = rf"(?:h(?:tt|xx|\*\*|\[tt\])ps?|[a-z][a-z0-9]{{1,15}})(?:{_COLON}//|\[://\])"
_NUMBER = r"(?:[1-9][0-9]{7,9}|0[0-7]{9,11}|0x[0-9a-f]{7,8})"
_NAME = rf"(?<![\w-])(?:[\w-]++(?:{_DOT}++[\w-]++)++|{_NUMBER}(?=(?::[0-9]++)?/))"
_AFTER_NAME = rf"(?P<port>\.?{_COLON}[0-9]{{1,5}}(?![\w.]))?(?P<path>\.?(?:[/?]|\[/\]))?"

_SCHEMES = re.compile(rf"(?<![a-z0-9]){_SCHEME}|(?<![\w\\:])\\\\(?=\w)", re.IGNORECASE | re.ASCII)
_ENCODED_SCHEMES = re.compile(r"https?(?::|%(?:25){0,2}3a)(?:%(?:25){0,2}2f){2}[^&]*+", re.IGNORECASE | re.ASCII)
_NAMES = re.compile(rf"(?P<name>{_NAME}){_AFTER_NAME}", re.IGNORECASE)
# Chinese and Japanese put no space around a name.
_IDEOGRAPHS = re.compile("[\u2e80-\ud7af\uff00-\uffef]")
_RELEASE = re.compile(r"[a-z][\w.-]*\.[0-9]+", re.IGNORECASE)
_IPV6 = re.compile(r"(?<![0-9a-z])(?:[0-9a-f]{0,4}:){2,8}(?:[0-9.]{7,15}|[0-9a-f]{0,5})(?![0-9a-z])", re.IGNORECASE)
_HASHES = re.compile(r"(?P<other>(?:imp(?:ort)?.?hash|ja3s?|hassh)\W{1,8})?(?<![0-9a-f])(?P<hex>[0-9a-f]{32,}+)", re.I)
_SHORT_NUMBER = re.compile(rf"(?!{_NUMBER}\Z)[0-9]++(?:\.[0-9]++){{0,2}}\.?|0x[0-9a-f]{{1,6}}", re.IGNORECASE)
_PADDED_IPV4 = re.compile(r"(?:[0-9]{1,3}\.){3}[0-9]{1,3}")
_DOTTED_PORT = re.compile(rf"({_PADDED_IPV4.pattern})\.[0-9]{{1,5}}")  # as tcpdump and BSD's netstat write it

# Before a slash, these introduce a host: Squid's hierarchy codes, protocols, and Kerberos's services.
_BEFORE_HOST = r"[A-Z]+_[A-Z_]+|DIRECT|NONE|CARP|(?i:tcp|udp|icmp|ip|dns|host|http|cifs|ldap|termsrv)"
_AFTER_SLASH = re.compile(r"(?:[\w.:~%$)-]\\+|(?<!\\)\\|(?<!/)/)\Z")
_HOST_AFTER_SLASH = re.compile(rf"(?<![\w-])(?:{_BEFORE_HOST})\\?/\Z")
# Java writes an address as `name/192.0.2.7`, and may have no name.
_ADDRESS_AFTER_SLASH = re.compile(r"(?:^|[\s=\[(])(?:[\w-]+\.[a-z0-9.-]+)?/\Z")
# `/opt/`, `./`, `~/`, a Windows path, a request's path, or a URL with no scheme.
_IN_PATH = re.compile(r"(?:(?<![\w/.)\]-])(?:~|\.\.?|\$\w+|[\w-]+\.[\w.-]+(?::\d+)?)?/|\\)[^\s\"'=,;|]*\Z")
# `Chrome/`, or any product in a user agent.
_PRODUCT = re.compile(r"(?<![\w/.-])[\w.-]*[A-Z][a-z][\w.-]*/\Z|(?i:mozilla/|agent\b|\bua=).*/\Z")
_FILE_NAME = re.compile(
    r".*\.(?:zip|mov|app|one|pub|cab|run|java|sh|p[ylms]|rs|md|so|cc|exe|dll|txt|log|pdf|html?|php|js|json|xml|docx?|xlsx?)",
    re.IGNORECASE,
)
_VERSION_LABEL = re.compile(
    r"(?:version|(?<![a-z])(?:ver|rv|rev|build|release|firmware))\W{1,5}\Z"
    r'|(?:CEF|LEEF):[\d.]+(?:\|[^|]*){2}\|\Z|";v=\\?"\Z',
    re.IGNORECASE,
)
# Only with the zeros to which browsers round their versions: in `chrome 192.0.2.7`, a process has a connection.
_BROWSER_VERSION = re.compile(r"(?:chrome|chromium|edge|firefox|opera|safari) \d+\.0\.0\.0\Z", re.IGNORECASE)
_FILE_LABEL = re.compile(r"(?:file[ ._]?(?:name)?|fname|attachment(?:_?name)?)[\"']?(?:[=:>] ?[\"']?)\Z", re.IGNORECASE)
_CONTEXT = 80

_WORDS = re.compile(r'[^\s"<>\x00-\x08]++')
_QUOTED_URLS = re.compile(rf"""(?<=")\s?{_SCHEME}[^"\r\n]*+(?=")|(?<=')\s?{_SCHEME}[^'\r\n]*+(?=')""", re.IGNORECASE)
_ENDS = [re.compile(end) for end in (*",;'`&^", r"\|", r"\)", r"\]", r"\}", r"\\\Z", r"[^\x00-\x7f]")]
_PUNCTUATION = ".,;:!?'`*\\)]}’”»。，；）"
_ENCODED_BREAKS = re.compile(r"%(?:25)?(?:2[027]|0[9ad]|3[ce])|\+|\$\{IFS\}|\$IFS\b", re.IGNORECASE)
_COLOURS = re.compile(r"\x1b\[[0-9;]*+m")
_FOLDERS = r'\b[A-Za-z]:(?P<separator>\\++)(?:[^\\/:*?"<>|=]{1,60}+(?P=separator)(?!\\|[nrt]\w++:/))*+'
_ESCAPES = re.compile(rf"\\++(?:u([0-9a-fA-F]{{4}})|([bfnrt]))?|{_FOLDERS}")
# Each URL inside another is as long as the rest of it, so reading them all whole would take quadratic time.
_MAX_NESTED = 8


def of_value(observed: str, value: Value) -> Observable:
    if value.kind in HASH_LENGTHS:
        return Observable(observed, value.value)
    if value.kind == "url":
        return Observable(observed, None, value.host, value.canonical_url)
    return of_host(observed, value.host or value.value, front_page=True)


def of_host(observed: str, host: str, *, front_page: bool = False) -> Observable:
    page = f"[{host}]/" if ":" in host else f"{host}/"
    return Observable(observed, None, host, page if front_page else None, True)


def of_url(observed: str) -> Observable:
    return Observable(observed, None, *canonical_url(refang(observed)))


def has_scheme(text: str) -> bool:
    return bool(_SCHEMES.match(text))


def is_version(name: str) -> bool:
    """Whether a name is a number that a browser would take for an address, but a log does not mean as one: `5.1`."""
    return bool(_SHORT_NUMBER.fullmatch(name))


def mentions(text: str, label: str = "") -> Iterator[Mention]:
    """Every value in free text. `label` is the name of the field that holds it."""
    if "\x1b" in text:
        text = _COLOURS.sub("", text)
    text = text.replace("\\/", "/")
    yield from _scan(text, label)
    # Text may quote JSON or code, where `\n` ends a value. In a Windows path it does not.
    if "\\" in text and (plain := _ESCAPES.sub(_unescaped, text)) != text:
        yield from _scan(plain, label)


def inside_url(url: str) -> Iterator[Mention]:
    """Hashes and whole URLs in a URL. A bare name in a path or a query is only talked about."""
    yield from _hashes(url)
    yield from _urls(url, [start.start() for start in _SCHEMES.finditer(url, 1)])
    yield from _encoded_urls(url)
    yield from _in_command(url)


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else " " if escape[2] else escape[0]


def _scan(text: str, label: str) -> Iterator[Mention]:
    yield from _hashes(text)
    previous = ""
    for found in _WORDS.finditer(text):
        word, start = found[0], found.start()
        if "." in word or ":" in word or "/" in word or "dot" in word.lower() or not word.isascii():
            before = text[start - _CONTEXT : start] if start > _CONTEXT else f"{label}={text[:start]}"
            yield from _in_word(word, before, tunnel=previous == "CONNECT")
        previous = word
    for quoted in _QUOTED_URLS.findall(text):
        if " " in quoted:
            yield [of_url(quoted.strip())]


def _hashes(text: str) -> Iterator[Mention]:
    if len(text) < 32:
        return
    decoded = [unescape(text.encode(errors="replace")).decode(errors="replace")] if "%" in text else []
    for spelling in (text, *decoded):
        for found in _HASHES.finditer(spelling):
            if not found["other"] and len(found["hex"]) in HASH_LENGTHS.values():
                yield [Observable(found["hex"], found["hex"].lower())]


def _in_word(word: str, before: str, *, tunnel: bool) -> Iterator[Mention]:
    starts = [start.start() for start in _SCHEMES.finditer(word)]
    yield from _urls(word, starts)
    yield from _encoded_urls(word)
    yield from _in_command(word)
    for piece in _outside_urls(word, starts):
        for part in dict.fromkeys([piece, *_IDEOGRAPHS.split(piece)]):
            yield from _names(part, before if word.startswith(part) else "", tunnel=tunnel)
        if piece.count(":") > 1:
            yield from _ipv6(piece)


def _outside_urls(word: str, starts: list[int]) -> Iterator[str]:
    """The parts of a word before its first URL, and after a mark that may end one."""
    yield word[: starts[0]] if starts else word
    for start, end in zip(starts, [*starts[1:], len(word)], strict=False):
        if word[start] == "\\":
            yield word[start:end]
        elif mark := re.search(r"[,;|'`，；、]", word[start:end]):
            yield word[start + mark.end() : end]


def _urls(word: str, starts: list[int]) -> Iterator[Mention]:
    for index, start in enumerate(starts):
        following = starts[index + 1] if index + 1 < len(starts) else len(word)
        mention = _readings(word[start : len(word) if index < _MAX_NESTED else following])
        if following < len(word) and word[following - 1] in ",;|":
            mention.insert(0, of_url(word[start : following - 1]))
        yield mention


def _encoded_urls(word: str, depth: int = 0) -> Iterator[Mention]:
    """Where a redirect or a mail filter's wrapper leads."""
    if "%" in word and depth < _MAX_NESTED:
        for url in _ENCODED_SCHEMES.findall(word):
            while "://" not in url[:8]:
                url = unquote(url, errors="surrogateescape")
            yield _readings(url)
            yield from _encoded_urls(url[8:], depth + 1)


def _in_command(word: str) -> Iterator[Mention]:
    """The URLs in a command that a request carries, where an encoded space or quote ends them.

    It does not end the request's own URL: `/two%20words.exe` is not `/two`.
    """
    first, *others = _ENCODED_BREAKS.split(word)
    if not others:
        return
    for piece in [re.sub(r"^[^/?]*+(?://[^/?]*+)?", "", first), *others]:
        plain = unquote(piece, errors="surrogateescape")
        yield from _urls(plain, [start.start() for start in _SCHEMES.finditer(plain)])
        if (name := _NAMES.match(plain)) and name["path"] == "/" and not is_version(name["name"]):
            yield _readings(plain)


def _readings(url: str) -> Mention:
    plain = refang(url)
    texts = [_trimmed(url), url.rstrip(_PUNCTUATION), url, url[:-1] if url[-1] in _PUNCTUATION else url]
    texts += [plain[: end.start()] for pattern in _ENDS if (end := pattern.search(plain))]
    return [of_url(text) for text in dict.fromkeys(texts) if text and not _cuts_word(plain, text)] or [of_url(url)]


def _trimmed(url: str) -> str:
    """Without the punctuation of the sentence around it. A bracket that closes one of its own stays."""
    text = url.rstrip(_PUNCTUATION)
    for opener, closer in ("()", "[]"):
        if url[len(text) :].startswith(closer) and text.count(opener) > text.count(closer):
            text += closer
    return text


def _cuts_word(url: str, reading: str) -> bool:
    """Whether a shorter reading stops at a letter such as ü, which unlike an ideograph is part of the word."""
    return url.startswith(reading) and "\x80" <= url[len(reading) : len(reading) + 1] < "\u2000"


def _names(piece: str, before: str, *, tunnel: bool) -> Iterator[Mention]:
    paths = 0
    for found in _NAMES.finditer(piece):
        name = found["name"]
        if is_version(refang(name)) or _RELEASE.fullmatch(name):
            continue
        if not found["port"] and _is_no_host(name, before + piece[max(found.start() - _CONTEXT, 0) : found.start()]):
            continue
        if not found["path"] and (address := _DOTTED_PORT.fullmatch(name)):
            yield [of_host(name, address[1])]
        elif found["path"] and (paths := paths + 1) <= _MAX_NESTED:
            yield _readings(piece[found.start() :])
        elif found["path"]:
            yield [of_url(re.split("[,;|]", piece[found.start() : found.end() + 300], maxsplit=1)[0])]
        elif found["port"] and not tunnel:
            yield [of_url(found[0])]
        else:
            # Neither a mail address, a tunnel nor an address among other words is a visit to a front page.
            page = not (tunnel or name[-1].isdigit() or piece[found.start() - 1 : found.start()] == "@")
            names = dict.fromkeys([name.strip("_-"), name])
            mention = [of_host(each, canonical_host(refang(each)), front_page=page) for each in names]
            if _PADDED_IPV4.fullmatch(name):
                # A firewall that pads with zeros means decimal.
                mention.insert(0, of_host(name, ".".join(str(int(octet)) for octet in name.split("."))))
            yield mention


def _is_no_host(name: str, before: str) -> bool:
    """Whether what stands before a name makes it a file (`Downloads/q4.zip`) or a version (`Chrome/131.0.0.0`)."""
    numeric = name[-1].isdigit()
    if before.endswith(("/", "\\")) and _AFTER_SLASH.search(before):
        if _HOST_AFTER_SLASH.search(before) or (numeric and _ADDRESS_AFTER_SLASH.search(before)):
            return False
        # Else the slash may only stand between two fields, as in `ESP/0xc41d07aa/192.0.2.7` or `pat/vpn.example`.
        if _IN_PATH.search(before):
            return True
        return bool((name.endswith(".0") or _PRODUCT.search(before)) if numeric else _FILE_NAME.fullmatch(name))
    if numeric:
        return bool(_VERSION_LABEL.search(before) or _BROWSER_VERSION.search(before + name))
    return bool(_FILE_LABEL.search(before))


def _ipv6(piece: str) -> Iterator[Mention]:
    for found in _IPV6.finditer(piece.replace("[:]", ":")):
        # The last group may be a port, and the first colon a label's.
        spellings = found[0], found[0].rpartition(":")[0], found[0].removeprefix(":")
        hosts = (of_host(text, address) for text in spellings if (address := canonical_ipv6(text)))
        yield from ([host] for host in islice(hosts, 1) if host.host != "::")
