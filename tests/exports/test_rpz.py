from ioclake.exports import Filters
from tests.exports.zones import BLOCKED, UNWRITABLE, fill
from tests.lake import ago, indicator


def test_the_zone_holds_the_listed_domains_and_lets_suppressed_ones_pass(lake, write):
    exported = write(fill(lake), "rpz")
    rules = [line.split(" CNAME ") for line in exported.path.read_text().splitlines()[3:]]
    assert [name for name, policy in rules if policy == "."] == BLOCKED
    assert [name for name, policy in rules if policy == "rpz-passthru."] == [
        "*.team.wild.example",
        "ok.wild.example",
        "team.wild.example",
    ]
    assert exported.withheld == {"unwritable": len(UNWRITABLE), "suppressed": 1}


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
