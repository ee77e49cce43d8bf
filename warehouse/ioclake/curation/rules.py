"""What a person may suppress: a value, a host with its URLs, a wildcard or a range."""

import re
from ipaddress import ip_interface
from typing import Literal, NamedTuple

from ioclake.observables.kinds import (
    HASH_LENGTHS,
    HOST_KINDS,
    InvalidValue,
    Value,
    address_range,
    recognise,
    refang,
    wildcard_domain,
)

# Each of these would be taken for one odd value, and cover nothing that was meant.
_ALMOST_A_RANGE = re.compile(r"(?:[0-9.]+|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*) ?/ ?[0-9]{1,3}(?![\w/.?-]).*", re.IGNORECASE)
_ALMOST_A_WILDCARD = re.compile(r"(?:[^/]*//)?[^/?]*\*.*|.*/\*")


class Rule(NamedTuple):
    kind: str
    value: str
    key: str
    scope: Literal["value", "file", "host", "wildcard", "range"]


def rule_for(value: Value, *, with_urls: bool = False) -> Rule:
    if value.kind in HASH_LENGTHS:
        return Rule(value.kind, value.value, value.key, "file")
    return Rule(value.kind, value.value, value.key, "host" if with_urls and value.kind in HOST_KINDS else "value")


def parse_rule(text: str, *, with_urls: bool = False) -> Rule:
    """The rule that a person typed, defanged or not. Raises InvalidValue."""
    text = text.strip()
    plain = refang(text)
    # Proxies and MISP write a wildcard as `.example.com`.
    if domain := wildcard_domain(f"*{plain}" if plain.startswith(".") else plain):
        return Rule("domain", f"*.{domain}", f"*.{domain}", "wildcard")
    if network := address_range(plain):
        # Read as a range, the URL 198.51.100.7/1 would be half of all addresses.
        if ip_interface(plain).ip != network.network_address:
            raise InvalidValue(f"{text!r} does not start a range. Write {network} for that, or http:// before a URL.")
        return Rule(f"ipv{network.version}", str(network), str(network), "range")
    value = recognise(text)
    if value.kind == "url" and _ALMOST_A_RANGE.fullmatch(plain):
        raise InvalidValue(f"{text!r} is not a range such as 203.0.113.0/24. If it is a URL, start it with http://.")
    if "*" in plain and _ALMOST_A_WILDCARD.fullmatch(plain):
        raise InvalidValue(f"{text!r} is not a wildcard such as *.example.com. For a host's URLs, use --with-urls.")
    # An address with /32 is a range of one.
    return rule_for(value, with_urls=with_urls or "/" in plain)


def looks_wide(text: str) -> bool:
    """Whether whoever typed this probably meant a range or a wildcard."""
    try:
        return parse_rule(text).scope in ("range", "wildcard")
    except InvalidValue:
        return "*" in text or bool(re.match(r"[0-9a-fA-F.:]+ ?[/-] ?[0-9]", text))
