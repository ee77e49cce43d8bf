"""The hosts on which a record cannot show a page: those of a tunnel, a DNS query, a TLS handshake or a connection."""

import re
from collections.abc import Sequence

from ioclake.hunt.fields import Field, Role, plain_name, role
from ioclake.hunt.requests import Cells, is_address, is_referrer
from ioclake.observables.extract import Observable

# A proxy that does not decrypt writes `https://host/` or `host/` for every page of the host.
_NO_PAGE = re.compile(r"(?:(?:https|tcp|tunnel|ssl|tls)://)?[^/?]*+/?|\w++://[^/?]*+", re.IGNORECASE)
_BEFORE_ANY_PAGE = re.compile(r"\b(sni|query|qname|rrname|question\.?name)$|(queryname|servername)$")
_ON_DISK = re.compile(r"/(?:/|s?bin/|usr/|var/|etc/|opt/|lib|tmp/|home/|proc/|srv/|data/|Applications/|System/|Users/)")


def pathless_hosts(fields: Sequence[Field], cells: Sequence[Cells], observables: set[Observable]) -> set[str]:
    """prefilter.sql passes over what this surely rules out: a request's method, or a page of that host."""
    methods = {method for group in cells for method in group.methods}
    if methods and "CONNECT" not in methods:
        return set()
    paged = {s.host for s in observables if not s.is_host and not _NO_PAGE.fullmatch(s.observed)}
    hosts = {(s.host, s.observed) for s in observables if s.host and s.host not in paged}
    if not hosts:
        return set()
    own = [(name, text) for name, text in fields if not is_referrer(name)]
    names_only = _names_only(own)
    if not methods and not names_only and _shows_page(own, cells):
        return set()
    asked = [text for name, text in own if role(name) in (Role.HOST, Role.URL)]
    if asked and (names_only or any(group.is_request for group in cells)):
        # The address behind the name that was asked for may serve many others.
        hosts = {(host, seen) for host, seen in hosts if not is_address(host) or any(seen in text for text in asked)}
    # Neither a referrer nor the domain of a mail address was visited.
    aside = {text for name, text in fields if is_referrer(name)}
    text = " ".join(text for _, text in own)
    if "@" in text:
        aside |= {seen for _, seen in hosts if 0 < text.count(f"@{seen}") == text.count(seen)}
    return {host for host, seen in hosts if seen not in aside}


def _names_only(fields: Sequence[Field]) -> bool:
    names = [name for name, text in fields if "=" not in text]
    return any(_BEFORE_ANY_PAGE.search(plain_name(name)) for name in names) and Role.URL not in map(role, names)


def _shows_page(fields: Sequence[Field], cells: Sequence[Cells]) -> bool:
    if any(role(name) == Role.URL and not _NO_PAGE.fullmatch(text) for name, text in fields):
        return True
    paths = (target.written for group in cells for target in group.targets)
    return any(path[:2] not in ("/", "/?") and not _ON_DISK.match(path) for path in paths)
