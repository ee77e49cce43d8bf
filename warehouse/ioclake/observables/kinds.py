"""The kinds of value that ioclake tracks, and the one form in which each is stored."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import NamedTuple

from ioclake.errors import UsageError
from ioclake.observables.canonical import IPV4, canonical_host, canonical_ipv6, canonical_url

HASH_LENGTHS = {"md5": 32, "sha1": 40, "sha256": 64, "sha512": 128}
HOST_KINDS = ("domain", "ipv4", "ipv6")
KINDS = (*HASH_LENGTHS, "url", *HOST_KINDS, "range")

_HEX = re.compile(r"[0-9a-f]+")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LABEL = "[^\\s\x00-\x1f\x7f-\x9f\ud800-\udfff./\\\\:@?#\\[\\]'\"<>,;|]++"
_DOMAIN = re.compile(rf"{_LABEL}(?:\.{_LABEL})++")
_DIGITS_AND_DOTS = re.compile(r"[0-9.]+")
_MAX_DOMAIN = 253
_CIDR = re.compile(r"[0-9a-fA-F:.]++/[0-9.]++")
_LOOSE_RANGE = re.compile(r"(?=.*[*-])[0-9*]++\.[0-9.* -]++|\*[^/:]*+[/:].*")

_FANGLESS_SCHEME = re.compile(r"(?:h(?:xx|\*\*|\[tt\])p|(fxp))(?=s?\[?:)", re.IGNORECASE | re.ASCII)
_FANGLESS_DOT = re.compile(r"\[(?:\.|dot)\]|\((?:\.|dot)\)|\{(?:\.|dot)\}", re.IGNORECASE)
_FANGLESS_MARK = re.compile(r"\[(://|[:/@])\]")
_URL_HEAD = re.compile(r"(?:[^/?#]*+//)?[^/?#]*+(?:/\])?")
_URL_START = re.compile(r"\\\\|[a-zA-Z][\w+.-]*+:\S|[^\s/.]++\.[^\s/]+[/:?#]|\[.+\]|(?:\d{8,12}|0[xX]\w{7,8})[:/]")


class InvalidValue(UsageError):
    """The text is not a value of the kind that it should be."""


class Value(NamedTuple):
    kind: str
    value: str
    host: str | None = None
    canonical_url: str | None = None
    repaired: bool = False

    @property
    def key(self) -> str:
        """What every spelling of this value has in common."""
        return self.canonical_url or self.host or self.value


def normalise(kind: str, text: str) -> Value:
    """The stored form of a value whose kind is stated. An address or a range comes back as such, even as a domain."""
    if kind in HASH_LENGTHS:
        return _hash(kind, text)
    if kind == "url":
        return _url(text)
    plain = refang(text.strip())
    repaired = plain != text
    if address := _address(plain):
        return address._replace(repaired=repaired)
    if "/" in plain and (network := address_range(plain)):
        return Value("range", str(network), None, None, repaired)
    if kind != "domain":
        raise InvalidValue("not a range of addresses" if kind == "range" else f"not an {kind} address or range")
    name = plain.lower().removesuffix(".")
    if len(name) > _MAX_DOMAIN or not _DOMAIN.fullmatch(name) or _DIGITS_AND_DOTS.fullmatch(name):
        raise InvalidValue("not a domain: one needs a dot, and has no path, port or space")
    return Value("domain", name, canonical_host(name) or name, None, repaired)


def recognise(text: str) -> Value:
    """The one value that a person typed, whatever its kind. `*.example.com` is a domain, as feeds list it."""
    text = text.strip()
    if address_range(text):
        raise InvalidValue(f"{text!r} is a range of addresses, not one value. If it is a URL, start it with http://.")
    if _LOOSE_RANGE.fullmatch(refang(text)):
        raise InvalidValue(f"{text!r} is not one value. Write a range as 203.0.113.0/24, a wildcard as *.example.com.")
    for kind in (*HASH_LENGTHS, "domain"):
        try:
            return normalise(kind, text)
        except InvalidValue:
            continue
    plain = refang(text)
    if not _CONTROL.search(text) and _URL_START.match(plain):
        return _url(text)
    raise InvalidValue(f"{text!r} is not a file hash, URL, domain or IP address.")


def address_range(text: str) -> IPv4Network | IPv6Network | None:
    """The range of two or more addresses that a person typed in CIDR notation, defanged or not."""
    plain = refang(text.strip())
    try:
        network = ip_network(plain, strict=False) if _CIDR.fullmatch(plain) else None
    except ValueError:
        return None
    return network if network and network.num_addresses > 1 else None


def wildcard_domain(text: str) -> str | None:
    """The canonical host after the `*.` of a wildcard that a person typed."""
    plain = refang(text.strip()).removesuffix(".")
    if plain.startswith("*.") and "*" not in plain[2:] and _DOMAIN.fullmatch(plain):
        return None if _DIGITS_AND_DOTS.fullmatch(plain[2:]) else canonical_host(plain[2:])
    return None


def refang(text: str) -> str:
    """Undo defanging. A URL whose scheme and host are intact is not defanged, whatever its path holds."""
    if not _FANGLESS_SCHEME.match(text.lstrip()):
        if "[" not in text and "(" not in text and "{" not in text:
            return text
        head = _URL_HEAD.match(text)
        if head is None or not (_FANGLESS_DOT.search(head[0]) or _FANGLESS_MARK.search(head[0])):
            return text
    plain = _FANGLESS_SCHEME.sub(lambda found: "ftp" if found[1] else "http", text)
    return _FANGLESS_MARK.sub(r"\1", _FANGLESS_DOT.sub(".", plain))


def defang(kind: str, value: str) -> str:
    """A form for people to read, which no terminal, mail client or page turns into a link."""
    if kind not in ("url", "domain", "ipv4", "range"):
        return value
    return re.sub("(?i)http(?=s?://)", "hxxp", value).replace("[.]", ".").replace(".", "[.]")


def _hash(kind: str, text: str) -> Value:
    digits = text.strip().lower()
    if len(digits) != HASH_LENGTHS[kind] or not _HEX.fullmatch(digits):
        raise InvalidValue(f"not a {kind} hash: one has {HASH_LENGTHS[kind]} hexadecimal digits")
    return Value(kind, digits, None, None, len(digits) != len(text))


def _url(text: str) -> Value:
    if not text.strip() or _CONTROL.search(text):
        raise InvalidValue("not a URL: it is blank or holds a control character")
    plain = refang(text)
    return Value("url", plain, *canonical_url(plain), plain != text)


def _address(text: str) -> Value | None:
    if ":" in text:
        address = canonical_ipv6(text.removesuffix("/128").removeprefix("[").removesuffix("]"))
        return Value("ipv6", address, address) if address else None
    address = text.removesuffix("/32")
    return Value("ipv4", address, address) if IPV4.fullmatch(address) else None
