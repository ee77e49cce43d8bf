"""The hosts on which a record cannot show a page: those of a tunnel, a DNS query, a TLS handshake or a connection."""

import re
from collections.abc import Sequence

from ioclake.hunt.fields import Field, Role, plain_name, role
from ioclake.hunt.requests import Cells, is_address, is_referrer
from ioclake.observables.extract import Observable

# A proxy that does not decrypt writes `https://host/` or `host/` for every page of the host.
_NO_PAGE = re.compile(r"(?:(?:https|tcp|tunnel|ssl|tls)://)?[^/?]*+/?|\w++://[^/?]*+", re.IGNORECASE)
_ASKED_BY_NAME = re.compile(r"\b(sni|query|qname|rrname|question\.?name)$|(queryname|servername)$")
_OF_A_PROCESS = re.compile(r"command|cmd|process|exe")
_ON_DISK = re.compile(r"/(?:/|s?bin/|usr/|var/|etc/|opt/|lib|tmp/|home/|proc/|srv/|data/|Applications/|System/|Users/)")


def pathless_hosts(fields: Sequence[Field], cells: Sequence[Cells], observables: set[Observable]) -> set[str]:
    """prefilter.sql passes over what this surely rules out: a method with a path or a URL, and a page of that host."""
    methods = {method for group in cells for method in group.methods}
    is_tunnel = "CONNECT" in methods
    if (
        methods
        and not is_tunnel
        and (any(group.targets for group in cells) or any("://" in text for _, text in fields))
    ):
        return set()
    paged = {s.host for s in observables if not s.is_host and not _NO_PAGE.fullmatch(s.observed)}
    hosts = {(s.host, s.observed) for s in observables if s.host and s.host not in paged}
    own = [(name, text) for name, text in fields if not is_referrer(name)]
    by_name = is_tunnel or _is_asked_by_name(own)
    if not hosts or (not by_name and _shows_page(own, cells)):
        return set()
    asked = [text for name, text in own if role(name) in (Role.HOST, Role.URL)]
    if asked and (by_name or any(group.is_request for group in cells)):
        # The address behind the name that was asked for may serve many others.
        hosts = {(host, seen) for host, seen in hosts if not is_address(host) or any(seen in text for text in asked)}
    # Neither a referrer nor the domain of a mail address was visited.
    aside = {text for name, text in fields if is_referrer(name)}
    if "@" in (text := " ".join(text for _, text in own)):
        aside |= {seen for _, seen in hosts if 0 < text.count(f"@{seen}") == text.count(seen)}
    return {host for host, seen in hosts if seen not in aside}


def _is_asked_by_name(fields: Sequence[Field]) -> bool:
    """Whether it is a DNS query or a TLS handshake. A web server's log has a `query` and a `server_name` too."""
    if any(role(name) == Role.URL and text.startswith("/") for name, text in fields):
        return False
    return any(_ASKED_BY_NAME.search(plain_name(name)) and "=" not in text for name, text in fields)


def _shows_page(fields: Sequence[Field], cells: Sequence[Cells]) -> bool:
    if any(role(name) == Role.URL and not _NO_PAGE.fullmatch(text) for name, text in fields):
        return True
    local = " ".join(text for name, text in fields if role(name) == Role.FILE or _OF_A_PROCESS.search(plain_name(name)))
    paths = (target.written.partition("?")[0] for group in cells for target in group.targets)
    return any(path != "/" and path not in local and not _ON_DISK.match(path) for path in paths)
