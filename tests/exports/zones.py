"""A warehouse with every sort of name that a response policy zone meets."""

from ioclake.curation.suppressions import suppress_value
from tests.lake import ago, indicator

LONGEST = ".".join(["a" * 63] * 3) + ".longname"
BLOCKED = [
    "*.wild.example",
    "n1.eu.wild.example",
    "*.x.us.wild.example",
    LONGEST,
    "bad.example",
    "under_score.example",
    "xn--bcher-kva.example",
]
UNWRITABLE = [
    *("a$b.example", "a(b.example", "a" * 64 + ".example", f"a.{LONGEST}"),
    "0.0.0.0.0.rpz-client-ip",  # this would block all clients
]
PROTECTED = ["*.com", "*.co.uk"]
SUPPRESSED = ["ours.example", "ok.wild.example", "*.team.wild.example", "a.b.wild.example", "c.d.team.wild.example"]
# A wildcard of DNS stops at any name that exists, so each of these is a hole unless the zone closes it.
UNDER_THE_WILDCARD = [
    f"{name}.wild.example"
    for name in ("any", "eu", "n2.eu", "a.n1.eu", "us", "y.us", "x.us", "www.ok", "b", "z.b", "z.a.b")
]
UNDER_A_SUPPRESSION = [f"{name}team.wild.example" for name in ("", "www.", "d.", "z.d.", "c.d.", "z.c.d.")]


def fill(lake):
    names = [*BLOCKED, *UNWRITABLE, *PROTECTED, "bücher.example", "ours.example"]
    others = ["http://shared.example/bad.exe", "198.51.100.7", "a" * 64]
    lake.load(ago(2), [*(indicator(f"[domain-name:value = '{name}']") for name in names), *map(indicator, others)])
    for rule in SUPPRESSED:
        suppress_value(lake.warehouse, lake.settings, rule, "ours", with_urls=False)
    lake.publish_views()
    return lake
