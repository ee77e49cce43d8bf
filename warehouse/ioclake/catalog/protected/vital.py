"""What no blocklist should hold. The popular names are MISP's warning lists, which come with their package."""

from functools import cache
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path

from ioclake.storage.engine import file_literal, read_sql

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
_RESOLVERS = [
    host
    for line in Path(__file__).with_name("resolvers.txt").read_text(encoding="ascii").splitlines()
    for host in line.partition("#")[0].split()
]


@cache
def _lists() -> list[Path]:
    # The package's own loader reads every list, which takes seconds and 300 MB.
    package = find_spec("pymispwarninglists")
    assert package and package.origin
    return [Path(package.origin).parent / "data/misp-warninglists/lists" / name / "list.json" for name in _POPULAR]


def locate_lists() -> str:
    """For each connection. The paths are not in the view, so that all installations share its stored rows."""
    return f"SET VARIABLE popular_lists = [{', '.join(file_literal(str(path)) for path in _lists())}]"


def vital_sql() -> str:
    size = sum(path.stat().st_size for path in _lists())
    return read_sql(__file__, "vital_names").format(resolvers=_RESOLVERS, size=size)


def resolver_numbers_macro() -> str:
    numbers = [str(int(ip_address(host))) for host in _RESOLVERS if ":" in host or host[-1].isdigit()]
    return f"CREATE MACRO _resolver_numbers() AS {numbers}::UHUGEINT[];"
