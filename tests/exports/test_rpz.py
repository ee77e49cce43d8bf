from ioclake.exports import Filters
from tests.exports import zones
from tests.lake import ago, indicator


def policy(rules, name):
    """What DNS answers from a zone (RFC 4592). The tests of the consumers ask Unbound itself."""
    existing = {rule.split(".", depth)[-1] for rule in rules for depth in range(rule.count(".") + 1)}
    if name in existing:
        return rules.get(name)
    while name not in existing and "." in name:
        name = name.partition(".")[2]
    return rules.get(f"*.{name}")


def test_the_zone_blocks_the_listed_domains_with_no_holes_and_lets_suppressed_ones_pass(lake, write):
    exported = write(zones.fill(lake), "rpz")
    rules = dict(line.split(" CNAME ") for line in exported.path.read_text().splitlines()[3:])
    assert {policy(rules, name) for name in [*zones.BLOCKED, *zones.UNDER_THE_WILDCARD]} == {"."}
    assert {policy(rules, name) for name in [*zones.SUPPRESSED[1:], *zones.UNDER_A_SUPPRESSION]} == {"rpz-passthru."}
    assert {policy(rules, name) for name in ("wild.example", "www.bad.example", "ours.example", "a.com")} == {None}
    assert exported.withheld == {"unwritable": len(zones.UNWRITABLE), "protected": 2, "suppressed": 1}


def test_the_serial_rises_when_the_zone_changes_and_only_then(lake, write):
    def serial(*filters):
        lake.publish_views()
        return int(write(lake, "rpz", *filters).path.read_text().split()[7])

    lake.load(ago(3), [indicator("a.example"), indicator("b.example")])
    first = serial()
    lake.load(ago(2), [indicator("a.example"), indicator("http://c.example/")])
    assert serial() == first
    lake.suppress("a.example", "ours")
    assert first < serial() < serial(Filters(where="false")) < serial()
