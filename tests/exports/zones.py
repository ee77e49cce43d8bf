"""A warehouse with every sort of name that a response policy zone meets."""

from ioclake.curation.suppressions import suppress_value
from tests.lake import ago, indicator

LONGEST = ".".join(["a" * 63] * 3) + ".longname"
BLOCKED = ["*.wild.example", LONGEST, "bad.example", "under_score.example", "xn--bcher-kva.example"]
UNWRITABLE = [
    *("a$b.example", "a(b.example", "a" * 64 + ".example", f"a.{LONGEST}"),
    # These would block all clients, or whole registries.
    *("0.0.0.0.0.rpz-client-ip", "*.com", "*.co.uk"),
]


def fill(lake):
    names = [*BLOCKED, *UNWRITABLE, "bücher.example", "ours.example"]
    others = ["http://shared.example/bad.exe", "198.51.100.7", "a" * 64]
    lake.load(ago(2), [*(indicator(f"[domain-name:value = '{name}']") for name in names), *map(indicator, others)])
    for rule in ("ours.example", "ok.wild.example", "*.team.wild.example"):
        suppress_value(lake.warehouse, lake.settings, rule, "ours", with_urls=False)
    lake.publish_views()
    return lake
