"""What no blocklist should hold. The popular names are MISP's warning lists, which come with their package."""

import socket
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec

from ioclake.catalog.lookup.public_suffixes import suffix_rules
from ioclake.storage.engine import literal

_POPULAR = (
    "tranco10k",  # registered domains
    "cisco_top20k",  # host names, as resolvers see them
    "moz-top500",
    "google",
    "microsoft-office365",
    "microsoft-win10-connection-endpoints",
    "captive-portals",
    "lots-project",  # trusted sites that attackers often use, and so the likeliest to be listed
)
# Popular, but nothing depends on them, and people try out a blocklist with them.
_EXAMPLES = {"example.com", "example.net", "example.org"}
# By the Public Suffix List each name under this is a suffix. In fact each is one tenant's machine.
_MACHINES = "*.compute-1.amazonaws.com"


class _WarningList(msgspec.Struct):
    list: list[str]


@cache
def vital_sql() -> str:
    # A resolver's name or address may be in two of the sources, which does no harm.
    entries = [*sorted(_with_parents(_popular() | set(suffix_rules())) - _EXAMPLES - {_MACHINES}), *_resolvers()]
    return f"SELECT unnest(string_split({literal(' '.join(entries))}, ' ')) AS entry"


def _popular() -> set[str]:
    # The package's own loader reads every list, which takes seconds and 300 MB.
    package = find_spec("pymispwarninglists")
    assert package and package.origin
    folder = Path(package.origin).parent / "data/misp-warninglists/lists"
    lists = [msgspec.json.decode((folder / name / "list.json").read_bytes(), type=_WarningList) for name in _POPULAR]
    return {name.lower().lstrip("*.").removeprefix("www.") for one in lists for name in one.list}


def _with_parents(names: set[str]) -> set[str]:
    """Most firewalls block a domain with all that is under it."""
    parents = names
    while parents := {name.partition(".")[2] for name in parents if "." in name} - names:
        names = names | parents
    return names


def _resolvers() -> Iterator[str]:
    """Each well-known resolver, and each range that holds one."""
    lines = Path(__file__).with_name("resolvers.txt").read_text(encoding="ascii").splitlines()
    ranges = set()
    for host in (word for line in lines for word in line.partition("#")[0].split()):
        yield host
        if ":" in host or host[-1].isdigit():
            family, bits = (socket.AF_INET6, 128) if ":" in host else (socket.AF_INET, 32)
            number = int.from_bytes(socket.inet_pton(family, host))
            ranges |= {(family, bits, spare, number >> spare << spare) for spare in range(bits - 8)}
    for family, bits, spare, first in sorted(ranges):
        yield f"{socket.inet_ntop(family, first.to_bytes(bits // 8))}/{bits - spare}"
