"""The values in one cell or line, as lists write them: several together, with a port, a label or a remark."""

import re
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address, ip_network, summarize_address_range

from ioclake.catalog.lookup.public_suffixes import top_level_domains
from ioclake.lists.names import is_lookalike
from ioclake.observables.canonical import IPV4, PLAIN_URL
from ioclake.observables.kinds import HASH_LENGTHS, InvalidValue, Value, address_range, normalise, recognise, refang
from ioclake.observables.unwrap import unwrap

# What producers and spreadsheets write in a cell that has nothing to say.
EMPTY = frozenset(
    {"", "-", "--", "—", "–", "?", "n/a", "na", "none", "null", "nil", "nan", "unknown", "unknown malware", "(empty)"}
    | {"#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!"}
)

_HASH_KINDS = {length: kind for kind, length in HASH_LENGTHS.items()}
# Nearly every value of a large list is one of these, and needs no repair.
_PLAIN = re.compile(rf"([0-9a-f]{{32,128}}+)|({IPV4.pattern})|((?:[a-z0-9_-]{{1,63}}+\.){{1,3}}+([a-z]{{2,24}}))")
_SIMPLE = re.compile(
    rf"[0-9a-fA-F]{{32,}}+|https?://[^\s,;|\"'`<>\x80-\U0010ffff]++|[A-Za-z0-9][\w-]*+(?:\.[\w-]++)++(?<=[A-Za-z])"
    rf"|({IPV4.pattern}(?:/\d\d?)?)(?::\d{{1,5}})?",
    re.ASCII,
)
_MAY_BE_VALUE = re.compile(r"[.。]|dot|//|\\|::|(?::\w+){7}|[0-9a-f]{32}", re.IGNORECASE)
# A query may hold another URL after a comma, and a URL that no quote opens may end with one.
_WHOLE_URL = re.compile(r"https?://(?:(?![,;|?])[!-~])++(?:\?[!-~]++)?(?<![,;\"])", re.ASCII)
_UNSEEN = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200c\u200d\u200e\u200f\u2060\xad\x1a")) | {0xA0: " "}
# Not a spreadsheet's `#N/A` or `#REF!`, or a row's number.
_COMMENT = re.compile(
    r"[\s\"\ufeff]*+(?:#(?!N/A|[A-Z/0]+[!?]|\d+\"?(?:[,;\t]|$))|[;!]|//|```|\[Adblock|[-=*_~]{3,}+\s*$)"
)
_GAP = re.compile(r"[^\S\n]{3,}")
_WRAPPING = "\"'`“”‘’<> \t\r"
_SPACED_DOT = re.compile(r" ?(\[(?:\.|dot)\]|\(dot\)) ?", re.IGNORECASE)
_LEAD = re.compile(r"(?:[-*•·–+]\s+|\d{1,4}[.)]\s+)?(?:(?P<label>[A-Za-z][\w ()/-]{1,30}?)\s?[:=]\s+)?")
_HASH_LABEL = re.compile(r"(?:md5|sha-?\d+)[:= ]\s*(?=[0-9a-f]{32})", re.IGNORECASE)
_REMARK = re.compile(r"\s+(?:#|//|[-–—] (?!\d)|[(<]).*|(?<=[\w\]])#(?<![/?]#).*")
_URL_REMARK = re.compile(r"(?:\s+(?:#|//|[-–—;] |[(<\[]\D)|\t| {2}).*")
_SCHEME = r"[a-zA-Z*\[\]]{2,10}(?:\[?:\]?//|\[://\])"
_URL = re.compile(rf"{_SCHEME}|[^\s/,;|]+[.\]][a-zA-Z][\w-]*(?::\d+)?/|[\d.\[\]]+(?::\d+)?/(?![\d.]+(?![\w/]))")
_NEXT_URL = re.compile(rf"[,;|]\s+|[,;|\s]\s*(?={_SCHEME})")
_FILE_END = re.compile(r"[^.]*\w\.\w{2,4}|.*[/=].*")
_ADDRESS = r"(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-fA-F]*:[0-9a-fA-F:]+)"
_SPAN = re.compile(rf"({_ADDRESS}) ?[-–] ?({_ADDRESS})(?![\w.])")
_MASKED = re.compile(r"([\d.]+)[ /](255\.[\d.]+)(?!\S)")
_PADDED = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}(?=/\d\d?$|$)")
_PORT = re.compile(r"([^/:]+\.[^/:]+|\[[0-9a-fA-F:.]+\]):\d{1,5}")
# Without a scheme, these are a mail address, a sentence and a mistyped range.
_NO_URL = re.compile(r"^[^/]*[@,;|]|\s|^[\d.]+/\d{1,3}$|^[^/]*$")
_NAME = re.compile(r"(?:\*\.)?[^\x00-,/:-@\[-^`{-\x7f]+")
# Malware uses these roots, which the Public Suffix List does not have.
_OTHER_ROOTS = frozenset({"bit", "bazar", "coin", "emc", "lib", "i2p", "corp", "lan", "home"})
_FILE_NAME = re.compile(r"[^.]+\.(?:sh|py|pl|rs|md|so|ps|zip|mov|cab|one|java|run)|.*\.\w{3}\.(?:zip|sh)")


def texts_in(cell: str) -> list[str]:
    """Each value's text. What is not understood comes back whole, for `value_of` to say what is wrong with it."""
    if simple := _SIMPLE.fullmatch(cell):
        return [simple[1] or cell]
    if _WHOLE_URL.fullmatch(cell):
        return [cell]
    lines = _SPACED_DOT.sub(r"\1", _GAP.sub("  ", cell.translate(_UNSEEN))).splitlines()
    return [text for line in lines for text in _in_line(line.strip(_WRAPPING + ",;")) if text.lower() not in EMPTY]


def _in_line(line: str) -> list[str]:
    lead = _LEAD.match(line)
    assert lead
    rest = line[lead.end() :].strip(_WRAPPING)
    if _URL.match(rest):
        texts = [text for piece in _NEXT_URL.split(_URL_REMARK.sub("", rest)) for text in _url(piece.strip(_WRAPPING))]
    else:
        texts = [text for piece in re.split("[,;|]", _REMARK.sub("", rest)) for text in _words(piece.strip(_WRAPPING))]
    # `dropper.exe|HASH`, as MISP writes a file.
    if "|" in line and " " not in line and (hashes := [text for text in texts if group_of(text) == "hash"]):
        return hashes
    if not texts or not (first := group_of(texts[0])):
        # Only now, since a listed URL may look wrapped and not be.
        return [line] if (plain := unwrap(line)) == line or not group_of(plain) else [plain]
    if lead["label"] and is_lookalike(lead["label"], first):
        return [line]
    # What follows a hash is its file's name, and a word without a dot is a remark.
    return [text for text in texts if (group_of(text) == "hash" if first == "hash" else _may_be_value(text))]


def _may_be_value(text: str) -> bool:
    return bool(group_of(text) or ("." in text.strip(".") and " " not in text))


def _url(piece: str) -> list[str]:
    """A space is part of a URL if what follows ends as a path does: `/my file.exe`. Else a remark starts there."""
    url, _, rest = piece.partition(" ")
    if not _URL.match(piece):
        return _words(piece)
    return [piece if rest and _FILE_END.fullmatch(rest) and not url.endswith("/") else url.strip(_WRAPPING)]


def _words(piece: str) -> list[str]:
    """The values with which a piece of text starts, as long as they are alike."""
    plain = refang(piece)
    if span := _SPAN.match(plain):
        with suppress(ValueError, TypeError):
            networks = summarize_address_range(*(ip_address(_tidied(end)) for end in span.groups()))
            return [str(one.network_address if one.num_addresses == 1 else one) for one in networks]
        return [piece]
    if masked := _MASKED.match(plain):
        with suppress(ValueError):
            return [str(ip_network("/".join(masked.groups())))]
    words = [_tidied(word.strip(_WRAPPING)) for word in _HASH_LABEL.sub("", piece).split()]
    if not words or not (group := group_of(words[0])):
        return [piece if len(words) != 1 else words[0]]
    alike = {"domain", "address"} if group in ("domain", "address") else {group}
    return words[: next((index for index, word in enumerate(words) if group_of(word) not in alike), None)]


def _tidied(word: str) -> str:
    """Without a port, and without the zeros that pad an address, which here never mean octal."""
    plain = refang(word)
    if port := _PORT.fullmatch(plain):
        word = plain = port[1]
    padded = _PADDED.match(plain)
    if padded and not IPV4.fullmatch(padded[0]):
        return ".".join(str(int(octet)) for octet in padded[0].split(".")) + plain[padded.end() :]
    return word


def value_of(text: str, stated: str = "") -> Value:
    """Raises InvalidValue. Stricter than with what a person types, since `invoice.pdf` in a list is no domain."""
    if plain := _PLAIN.fullmatch(text):
        if plain[1] and len(text) in _HASH_KINDS:
            return Value(_HASH_KINDS[len(text)], text)
        if plain[2] and stated != "url":
            return Value("ipv4", text, text)
        if plain[3] and stated != "url" and plain[4] in top_level_domains():
            return Value("domain", text, text)
    elif url := PLAIN_URL.fullmatch(text):
        return Value("url", text, url[2], url[1])
    if stated != "url" and (network := address_range(text)):
        if network.prefixlen < 16 and ip_address(refang(text).partition("/")[0]) != network.network_address:
            raise InvalidValue(f"{text!r} does not start a range. If it is a URL, start it with http://.")
        return Value("range", str(network), repaired=is_defanged(text))
    value = recognise(text.removeprefix("."))
    if value.kind == "url" and not re.match(r"[a-zA-Z][\w+.-]*://\S|\\\\\w", value.value):
        if _NO_URL.search(value.value) or not _is_host(value.host or ""):
            raise InvalidValue(f"{text!r} is not a file hash, URL, domain, address or range.")
    elif value.kind == "domain" and not (
        _NAME.fullmatch(value.value) and (stated or value.repaired or _is_host(value.host or ""))
    ):
        raise InvalidValue(f"{text!r} is not a domain: it has no known top-level domain, or a stray character.")
    return normalise("url", text) if stated == "url" and value.kind in ("domain", "ipv4") else value


def _is_host(host: str) -> bool:
    name, _, root = host.rpartition(".")
    known = bool(name) and (root in top_level_domains() or root in _OTHER_ROOTS)
    return known or bool(IPV4.fullmatch(host)) or ":" in host


def group_of(text: str) -> str | None:
    """`hash`, `url`, `domain` or `address` (which includes ranges), or None if the text is no value."""
    if not _MAY_BE_VALUE.search(text):
        return None
    try:
        kind = value_of(text).kind
    except InvalidValue:
        return None
    return "hash" if kind in HASH_LENGTHS else kind if kind in ("url", "domain") else "address"


def first_group(cell: str) -> str | None:
    """The group of the value with which a cell starts."""
    texts = texts_in(cell[:4000].strip())
    return group_of(texts[0]) if texts else None


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def is_defanged(text: str) -> bool:
    return refang(text) != text


def are_file_names(names: Iterable[str]) -> bool:
    """Whether these are all as likely files as domains: `.sh`, `.py` and `.zip` are top-level domains too."""
    return all(_FILE_NAME.fullmatch(name.lower()) for name in names)
