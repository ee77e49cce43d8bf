"""The form in which two spellings of one host or URL are equal.

The rules are Google Safe Browsing's, except that a port other than the default is kept, and that the schemes http and
https are dropped: `HTTPS://Evil.example:443/a/../b#x` becomes `evil.example/b`.
"""

import re
from ipaddress import IPv4Address, IPv6Address
from urllib.parse import unquote_to_bytes

_DEFAULT_PORTS = {"": ("80", "443"), "http": ("80",), "https": ("443",), "ftp": ("21",)}
_TO_ESCAPE = re.compile(rb"[^!-~]|[#%]")
_HEX_DIGITS = b"0123456789abcdefABCDEF"

_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
IPV4 = re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}")
# Most URLs: canonical already but for the scheme, and with nothing that could be defanging.
PLAIN_URL = re.compile(
    rf"https?://(((?:[a-z0-9-]++\.)++[a-z]++|{IPV4.pattern})(?::(?!80/|443/)[1-9][0-9]{{0,4}})?"
    r"(?=/)(?:/(?!\.)[\w.~=&+,-]++)*+/?(?:\?[\w.~=&+,/:-]++)?)",
    re.ASCII,
)
_PARTS = re.compile(
    r"(?:([a-z][a-z0-9+.-]*+):/{2,}+|(https?):[/\\]*+|//)?+"  # scheme
    r"(?:[^/\\?@]*+@)*+"  # user and password
    r"(\[[^/?\]]*+\]|[^/\\?:]++)(?::([0-9]*+))?"  # host and port
    r"([/\\?].*)?",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_NUMBER = re.compile(r"0x[0-9a-f]{1,8}|0[0-7]{0,11}|[1-9][0-9]{0,9}")
_BREAKS = re.compile(r"[\t\r\n]")
_HOSTLESS = re.compile(r"file:|mailto:|[a-z]:[/\\](?!/)", re.IGNORECASE | re.ASCII)
# Punycode takes quadratic time, and DNS has no name this long.
_MAX_NAME_BYTES = 1024


def canonical_url(url: str) -> tuple[str | None, str]:
    """The URL's host and its canonical form. Text with no host, such as a UNC path, is its own canonical form."""
    if plain := PLAIN_URL.fullmatch(url):
        return plain[2], plain[1]
    url = _BREAKS.sub("", url).strip()
    parts = _PARTS.fullmatch(url.partition("#")[0])
    if parts is None or _HOSTLESS.match(url):
        return None, url
    scheme = (parts[1] or parts[2] or "").lower()
    host = canonical_host(parts[3])
    if not host:
        return None, url
    port = (parts[4].lstrip("0") or "0") if parts[4] else ""
    path, mark, query = unescape(_bytes(parts[5] or "")).partition(b"?")
    prefix = "" if scheme in ("", "http", "https") else f"{scheme}://"
    authority = f"[{host}]" if ":" in host else host
    if port and port not in _DEFAULT_PORTS.get(scheme, ()):
        authority += f":{port}"
    return host, prefix + authority + _escape(_resolve(path) + mark + query)


def canonical_host(host: str) -> str:
    """A name in lower-case ASCII (punycode), or an address in its usual form, without brackets."""
    if ":" in host and (address := canonical_ipv6(host.removeprefix("[").removesuffix("]"))):
        return address
    name = unescape(_bytes(host)).lower()
    if not name.isascii() and len(name) <= _MAX_NAME_BYTES:
        name = _punycode(name)
    text = _escape(b".".join(label for label in name.split(b".") if label))
    return _numeric_host(text) or text


def canonical_ipv6(text: str) -> str | None:
    if "%" in text:  # Python takes any text after it for a zone, and keeps it
        return None
    try:
        address = IPv6Address(text)
    except ValueError:
        return None
    # Python versions disagree on how to write an IPv4-mapped address.
    return f"::ffff:{address.ipv4_mapped}" if address.ipv4_mapped else address.compressed


def _punycode(name: bytes) -> bytes:
    import idna

    try:
        labels = idna.uts46_remap(name.decode(), std3_rules=False).split(".")
    except UnicodeError:
        return name
    # Not idna.encode: it refuses names that browsers open, such as those with an emoji or an underscore.
    return b".".join(label.encode() if label.isascii() else b"xn--" + label.encode("punycode") for label in labels)


def _numeric_host(host: str) -> str | None:
    """The address that a browser reads in one to four decimal, octal or hexadecimal numbers."""
    parts = host.split(".")
    if len(parts) > 4 or not all(_NUMBER.fullmatch(part) for part in parts):
        return None
    *octets, rest = (int(part, 16 if part.startswith("0x") else 8 if part.startswith("0") else 10) for part in parts)
    if any(octet > 255 for octet in octets) or rest >= 256 ** (4 - len(octets)):
        return None
    return str(IPv4Address(bytes(octets) + rest.to_bytes(4 - len(octets))))


def _resolve(path: bytes) -> bytes:
    written = path.replace(b"\\", b"/").split(b"/")
    segments: list[bytes] = []
    for segment in written:
        if segment == b"..":
            del segments[-1:]
        elif segment not in (b"", b"."):
            segments.append(segment)
    if written[-1] in (b"", b".", b".."):
        segments.append(b"")
    return b"/" + b"/".join(segments)


def _bytes(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # half of a surrogate pair, as JSON can hold
        return text.encode(errors="surrogatepass")


def unescape(data: bytes) -> bytes:
    """Undo percent-encoding until none is left."""
    for _ in range(3):
        if b"%" not in data or (plain := unquote_to_bytes(data)) == data:
            return data
        data = plain
    # Slower, but one pass: repeated passes take quadratic time on `%252525...`.
    out = bytearray()
    for byte in data:
        out.append(byte)
        while len(out) > 2 and out[-3] == ord("%") and out[-2] in _HEX_DIGITS and out[-1] in _HEX_DIGITS:
            out[-3:] = [int(out[-2:], 16)]
    return bytes(out)


def _escape(data: bytes) -> str:
    """As `quote_from_bytes` does, which takes five times as long for a URL that needs no escapes."""
    return _TO_ESCAPE.sub(lambda byte: b"%%%02X" % byte[0][0], data).decode()
