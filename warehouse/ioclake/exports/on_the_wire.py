"""A URL as a sensor or a firewall sees it."""

import re

_URL = re.compile(r"(?:[a-z][a-z0-9+.-]*:/{2,}|https?:[/\\]*|//)?([^/\\?#]*)[/\\]?([^#]*)", re.IGNORECASE | re.ASCII)


def authority_and_target(url: str, canonical_url: str) -> tuple[str, str]:
    """The canonical host with any port, and what follows the first slash, without a fragment."""
    canonical, written = _URL.match(canonical_url), _URL.match(url.strip(" "))
    assert canonical and written
    # The canonical path will not do: it is decoded repeatedly, and its slashes are merged.
    return canonical[1], written[2]
